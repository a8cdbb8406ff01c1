"""The config that `drawpoint init` writes."""

import json
import re

_TEMPLATE = """\
# One drawpoint node. Relative paths count from this file's folder.
# Check it:  drawpoint config check {file}
# Run it:    drawpoint run --config {file}
site: {site}
node: {node}
state_dir: {state_dir}

mqtt:
  host: {host}  # TLS is on for any host but this machine
  # port: 8883
  # ca_file: broker-ca.crt
  # user: {node}
  # password_file: broker.password

# Who may change this node with `drawpoint config push`. No push can change this section.
updates:
  trusted_keys:
    - {public_key}
  signing_key_file: {key_file}  # needed only where you push from; keep it off the node
  # folders: [/srv/frames]  # where a pushed config may name folders and files

cameras:
  {camera}:
    # A drop folder, rtsp://..., http(s)://..., /dev/video0, or sim://... for simulated rock.
    source: {source}
    # user: viewer
    # password_file: {password_file}
    interval_s: 60
    # Without a scale, sizes are in pixels. `drawpoint calibrate` helps to find it.
    {scale}
"""


def write_out(*, mm_per_px: float | None, **values: str) -> str:
    scale = f"scale: {{mm_per_px: {mm_per_px}}}" if mm_per_px else "# scale: {mm_per_px: 2.5}"
    values["password_file"] = f"{values['camera']}.password"
    return _TEMPLATE.format(scale=scale, **{key: _quoted(text) for key, text in values.items()})


def _quoted(text: str) -> str:
    is_plain = re.fullmatch(r"[\w/.][\w/.:+=-]*[\w/=]", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
