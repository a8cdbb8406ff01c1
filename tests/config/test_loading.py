import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.config.loading import load_config, parse_config
from edge.errors import ConfigError
from tests.support.service import drawpoint

ROOT = Path(__file__).parents[2]
HEAD = "site: north\nnode: edge-01\n"
CAMERA = HEAD + "cameras:\n  dp-1:\n    source: frames\n"


def parse(text):
    content = text.encode() if isinstance(text, str) else text
    return parse_config(content, name="node.yaml", folder=Path("/etc/drawpoint"))


def error_of(text):
    with pytest.raises(ConfigError) as caught:
        parse(text)
    return str(caught.value)


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_the_examples_load(path):
    assert load_config(path).cameras


def test_the_default_outbox_holds_a_month_of_thirty_cameras():
    config = parse(HEAD)
    assert config.storage.max_summaries >= 30 * 30 * 24 * 60
    assert config.budget_s == 300


@pytest.mark.parametrize("name", ["010", "no", "null", "1e3", "2027-01-02", "Öst 1"])
def test_an_id_is_the_text_that_was_typed(name):
    assert list(parse(HEAD + f"cameras:\n  {name}: {{source: a}}").cameras) == [name]


def test_scalars_mean_what_was_meant():
    config = parse(
        HEAD + "version: 010\nbudget_s: 1e3\nstorage: {max_summaries: 1.5e6}\n"
        "mqtt: {user: no, password: 17:30, tls: Off, protocol: 5}"
    )
    assert (config.version, config.budget_s, config.storage.max_summaries) == (10, 1000, 1_500_000)
    assert (config.mqtt.user, config.mqtt.read_password()) == ("no", "17:30")
    assert config.mqtt.tls is False


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    assert parse(CAMERA.replace("\n", "\r\n").encode(encoding)) == parse(CAMERA)


def test_json_and_empty_sections_read_the_same():
    assert parse(json.dumps(yaml.safe_load(CAMERA))) == parse(CAMERA + "mqtt:\nstorage:\n")


def test_relative_paths_count_from_the_file():
    config = parse(CAMERA + "state_dir: state\nmodel: /m.dpm\nmqtt: {ca_file: ca.pem}")
    assert config.cameras["dp-1"].source == "/etc/drawpoint/frames"
    assert config.state_dir == Path("/etc/drawpoint/state")
    assert config.mqtt.ca_file == Path("/etc/drawpoint/ca.pem")
    assert config.model == Path("/m.dpm")


def test_cameras_can_share_keys():
    cameras = parse(
        HEAD + "cameras:\n  a: &a {source: x, interval_s: 5}\n  b: {<<: *a, source: y}"
    ).cameras
    assert (cameras["b"].interval_s, cameras["b"].source) == (5, "/etc/drawpoint/y")


@pytest.mark.parametrize(
    ("mqtt", "tls", "port"),
    [
        ("host: 127.0.0.1", False, 1883),
        ("host: localhost", False, 1883),
        ("host: '::1'", False, 1883),
        ("host: 127.0.0.1.example", True, 8883),
        ("host: 192.0.2.1, port: 1883", True, 1883),
        ("host: 192.0.2.1, tls: false", False, 1883),
        ("ca_file: ca.pem", True, 8883),
    ],
)
def test_tls_is_on_beyond_this_machine(mqtt, tls, port):
    settings = parse(HEAD + f"mqtt: {{{mqtt}}}").mqtt
    assert (settings.uses_tls, settings.tcp_port) == (tls, port)


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 10)
)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (
            CAMERA + "    intervall_s: 5",
            6,
            "'intervall_s' in cameras.dp-1; did you mean 'interval_s'",
        ),
        (CAMERA + "    scale: {mm_per_pix: 2}", 6, "did you mean 'mm_per_px'"),
        (CAMERA + "    mm_per_px: 2", 6, "belongs under cameras.<id>.scale"),
        (CAMERA + "    budget_s: 2", 6, "belongs at the top level"),
        ("Site: north\nnode: a", 1, "did you mean 'site'"),
        (CAMERA + "    source: again", 6, "duplicate key 'source', first given on line 5"),
        (CAMERA + "    scale:\n      mm_per_px: 2,5", 7, "number such as 2.5"),
        (CAMERA + "    scale: {mm_per_px: 2,5}", 6, "write 2.5 for 2,5"),
        (CAMERA + "    interval_s: nan", 6, "finite"),
        (CAMERA + "    interval_s:", 6, "needs a value"),
        (CAMERA + "    region:\n    - [0, 0]\n    - [1, x]\n    - [2, 2]", 8, "region.1.1"),
        (CAMERA + "\tinterval_s: 5", 6, "use spaces"),
        (CAMERA + "  dp-2:\n    interval_s: 5", 6, "cameras.dp-2.source: is missing"),
        (CAMERA + "  a/b: {source: x}", 6, "cannot be part of a topic"),
        (CAMERA + "  a+: {source: x}", 6, "cannot be part of a topic"),
        (CAMERA + "  a#1: {source: x}", 6, "cannot be part of a topic"),
        (CAMERA + "  ..: {source: x}", 6, "starts with a letter"),
        ("site:\xa0north\nnode: a", 2, "line 1 has a no-break space"),
        (HEAD + "budget_s: 0", 3, "greater than 0"),
        (HEAD + "mqtt: {host: 'mqtt://a'}", 3, "without mqtt://"),
        (HEAD + "format: 2\nnew_key: 1", 3, "needs a newer drawpoint"),
        (HEAD + 'model: "a\\0b"', 3, "control character"),
        (HEAD + "a: " + "[" * 5000, 3, "nested deeper"),
        (HEAD + "a: &a [*a]", 3, "nested deeper"),
        (BOMB, 1, "counting what aliases add"),
        (HEAD.encode() + b"# caf\xe9\n", 3, "save it as UTF-8"),
        ("", 1, "key: value"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_an_error_gives_file_line_and_cause(text, line, cause):
    first = error_of(text).splitlines()[0]
    assert first.startswith(f"node.yaml:{line}: ")
    assert cause in first


@pytest.mark.parametrize(
    "text",
    [
        "mqtt:\n  user: a\n  password: *hunter2",
        "mqtt:\n  user: a\n  password: !hunter2",
        "mqtt:\n  user: a\n  password: !hunter2!x",
        "mqtt:\n  user: a\n  password: @hunter2",
        "mqtt:\n  user: a\n  password: 'hunter2",
        "mqtt: {user: a, password: x,hunter2}",
        "mqtt: {password: hunter2}",
        "mqtt: {pasword: hunter2}",
        "mqtt: {host: 'a:hunter2@b'}",
        "cameras: {a: {source: 'rtps://a:hunter2@b/'}}",
    ],
)
def test_an_error_never_shows_a_password(text):
    assert "hunter2" not in error_of(HEAD + text)


def test_an_endless_file_is_refused():
    with pytest.raises(ConfigError, match="at most 1,000,000 bytes"):
        load_config(Path("/dev/zero"))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_any_slip_gives_a_config_or_a_config_error(data):
    text = (ROOT / "config/mine.yaml").read_text()
    at = data.draw(st.integers(0, len(text)))
    typed = data.draw(st.text(":-[]{},&*!|>'\"%@#\\\n\t 0e.~<", max_size=4))
    try:
        config = parse(text[:at] + typed + text[at + data.draw(st.integers(0, 9)) :])
    except ConfigError as error:
        assert str(error).startswith("node.yaml:")
    else:
        assert config.site


def test_check_exits_with_0_or_2(tmp_path):
    path = tmp_path / "node.yaml"
    missing = drawpoint("config", "check", path)
    assert (missing.returncode, "No such file" in missing.stderr) == (2, True)
    path.write_text(CAMERA)
    good = drawpoint("config", "check", path)
    assert (good.returncode, "no scale" in good.stdout) == (0, True)
    path.write_text(CAMERA + "budget: 5")
    bad = drawpoint("config", "check", path)
    assert bad.returncode == 2
    assert bad.stderr == f"drawpoint: {path}:6: unknown key 'budget'; did you mean 'budget_s'?\n"
