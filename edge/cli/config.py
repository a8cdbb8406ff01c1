"""`drawpoint config`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli._pushing import (
    ConfigFile,
    DryRun,
    Key,
    Nodes,
    Target,
    Timeout,
    Yes,
    push_all,
    required,
    say,
    sender_from,
)
from edge.errors import ConfigError, DrawpointError

if TYPE_CHECKING:
    from edge.config.schema import Config
    from edge.messages.config import Reported, Settings

app = typer.Typer(help="Check configs, and change those of running nodes.", no_args_is_help=True)


@app.command("check")
def check(file: Annotated[Path, typer.Argument(help="The config file.")]) -> None:
    """Check a config file. Exits with 0, or with 2 and the file, line and cause of each error."""
    from edge.config.loading import read_config_file
    from edge.config.record import in_force, load_record

    local = read_config_file(file)
    config, mqtt = local.config, local.config.mqtt
    print(f"{file} is valid: node {config.site}/{config.node}, version {config.version}")
    print(f"  broker {mqtt.host}:{mqtt.tcp_port}, {'with' if mqtt.uses_tls else 'without'} TLS")
    _list_cameras(config)
    try:
        record = load_record(config.state_dir)
    except ConfigError as error:
        print(error)
        return
    if record.document and record.document.get("node") != config.node:
        return
    if (current := in_force(local, record)).pushed:
        print(f"But pushed version {current.config.version} is in force on this machine:")
        _list_cameras(current.config)
        for problem in current.problems:
            print(f"  {problem}")
        print("The file replaces it only with a higher `version`.")


def _list_cameras(config: "Config") -> None:
    for name, camera in config.cameras.items():
        pace = "each new file" if camera.kind == "folder" else f"every {camera.interval_s:g} s"
        scale = "" if camera.scale else "; no scale, so no sizes in millimetres"
        print(f"  camera {name}: {camera.label}, {pace}{scale}")
    if not config.cameras:
        print("  no cameras")


@app.command("get")
def get(
    config: ConfigFile,
    node: Annotated[str | None, typer.Option(help="Another node of the same site.")] = None,
) -> None:
    """Print the config that a node runs, without local keys and secrets, ready to edit and push."""
    import asyncio

    import yaml

    from edge.pushing import fetch

    sender = sender_from(config, None)
    document = required(asyncio.run(fetch(sender, node or sender.node))).document
    print(yaml.safe_dump(document, sort_keys=False, allow_unicode=True, default_flow_style=None))


@app.command("push")
def push(
    files: Annotated[list[Path], typer.Argument(help="A whole config for each node.")],
    config: Annotated[
        Path | None,
        typer.Option(help="A config that names the broker and the key. Default: each file itself."),
    ] = None,
    key: Key = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    timeout: Timeout = None,
) -> None:
    """Show the difference, sign, send, and wait for the outcome.

    Exits with 0 if applied, 1 if rejected or rolled back, 2 for an error, 3 if not yet answered.
    """
    targets = [_target(file, config, key) for file in files]
    push_all(targets, yes=yes, dry_run=dry_run, timeout_s=timeout)


def _target(file: Path, config: Path | None, key: Path | None) -> Target:
    from edge.config.loading import read_config_file
    from edge.config.pushed_model import PushedModel
    from edge.config.schema import LOCAL_KEYS
    from edge.secrets import PASSWORD_KEYS

    own = read_config_file(file)
    site, node = own.config.site, own.config.node
    if config is None and not any(name in own.data for name in LOCAL_KEYS):
        raise ConfigError(f"{file} names no broker; add --config with a file that does")
    left_out = [name for name in LOCAL_KEYS if name in own.data]
    if any(getattr(c, name) for c in own.config.cameras.values() for name in PASSWORD_KEYS):
        left_out.append("passwords")
    if left_out:
        say(node, f"local only, so not sent: {', '.join(left_out)}")

    def make(report: "Reported | None") -> "Settings":
        # A file that is silent on the model does not undo `model push`.
        model = PushedModel.named(report.document.get("model")) if report else None
        return ({"model": model.name} if model else {}) | own.data

    return Target(sender_from(config or file, key).model_copy(update={"site": site}), node, make)


@app.command("rollback")
def rollback(
    config: ConfigFile,
    nodes: Nodes = None,
    key: Key = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    timeout: Timeout = None,
) -> None:
    """Push the config, and the model, that a node had before its last change. Exits like push."""

    def make(report: "Reported | None") -> "Settings":
        if (previous := required(report).previous) is None:
            raise DrawpointError("it has no earlier config")
        return previous | {"version": 0}

    sender = sender_from(config, key)
    targets = [Target(sender, node, make) for node in nodes or [sender.node]]
    push_all(targets, yes=yes, dry_run=dry_run, timeout_s=timeout)


@app.command("reference")
def reference(folder: Annotated[Path, typer.Argument(help="Where to write them.")]) -> None:
    """Write the reference of all keys, and JSON Schemas of the config and of each payload."""
    from edge.config.reference import reference_files

    for name, text in reference_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        print(folder / name)
