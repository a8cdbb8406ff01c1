"""`drawpoint model`."""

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
    sender_from,
)

if TYPE_CHECKING:
    from edge.messages.config import Reported, Settings

app = typer.Typer(help="Change the model of running nodes.", no_args_is_help=True)


@app.command("push")
def push(
    file: Annotated[Path, typer.Argument(help="A model from `drawpoint train`.")],
    config: ConfigFile,
    nodes: Nodes = None,
    key: Key = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    timeout: Timeout = None,
) -> None:
    """Send a model, which each node tries on a recent frame first. Exits like `config push`."""
    from edge.config.pushed_model import PushedModel
    from edge.model_file import load_model

    print(f"{file} is model {load_model(file).name}")
    content = file.read_bytes()

    def make(report: "Reported | None") -> "Settings":
        return required(report).document | {"model": PushedModel.of(content).name}

    sender = sender_from(config, key)
    targets = [Target(sender, node, make, content) for node in nodes or [sender.node]]
    push_all(targets, yes=yes, dry_run=dry_run, timeout_s=timeout)
