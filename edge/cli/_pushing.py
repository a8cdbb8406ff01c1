"""What `config push`, `config rollback` and `model push` share."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeVar

import typer

from edge.errors import DrawpointError

if TYPE_CHECKING:
    from edge.config.schema import Config
    from edge.messages.config import Reported, Settings

ConfigFile = Annotated[Path, typer.Option(help="A config that names the broker, site and node.")]
Nodes = Annotated[
    list[str] | None, typer.Option("--node", help="Another node of the same site; may be repeated.")
]
Key = Annotated[Path | None, typer.Option(help="The signing key, if not the config's.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even at a terminal.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show the difference.")]
Timeout = Annotated[
    float | None,
    typer.Option(min=0, help="Seconds to wait. Default: 600, or none for a node that is away."),
]

T = TypeVar("T")

_DEFAULT_TIMEOUT_S = 600
_AT_ONCE = 16
_REFUSED, _FAILED, _WAITING = 1, 2, 3


class Target(NamedTuple):
    sender: "Config"
    node: str
    make: "Callable[[Reported | None], Settings]"
    """The new document, from the node's report."""
    model: bytes | None = None


def sender_from(path: Path, key: Path | None) -> "Config":
    from edge.config.loading import load_config

    config = load_config(path)
    updates = config.updates.model_copy(update={"signing_key_file": key}) if key else config.updates
    return config.model_copy(update={"updates": updates})


def required(report: "Reported | None") -> "Reported":
    if report is None:
        raise DrawpointError("the broker has no report from this node; has it ever connected?")
    return report


def say(node: str, text: str) -> None:
    """A report comes from the network, and must not steer the terminal."""
    from edge.service.systemd import printable

    print(f"{node}: " + "\n  ".join(map(printable, text.splitlines())), flush=True)


def push_all(targets: list[Target], *, yes: bool, dry_run: bool, timeout_s: float | None) -> None:
    """Every difference is shown before anything is sent. Exits with the worst outcome."""
    import sys

    if len({(target.sender.site, target.node) for target in targets}) < len(targets):
        raise DrawpointError("a node is named twice")
    plans = _for_each(targets, _plan)
    if None in plans:
        print("Nothing was sent.")
        raise typer.Exit(_FAILED)
    if dry_run:
        return
    if sys.stdin.isatty() and not yes:
        typer.confirm("Push?", abort=True)
    plan_of = dict(zip(map(id, targets), filter(None, plans), strict=True))
    statuses = _for_each(targets, lambda target: _send(target, *plan_of[id(target)], timeout_s))
    worst = (_FAILED, _REFUSED, _WAITING)
    found = {_FAILED if status is None else status for status in statuses}
    raise typer.Exit(next((status for status in worst if status in found), 0))


def _for_each(targets: list[Target], work: Callable[[Target], Awaitable[T]]) -> list[T | None]:
    """None for a node whose error has been shown."""
    import asyncio

    places = asyncio.Semaphore(_AT_ONCE)

    async def one(target: Target) -> T | None:
        try:
            async with places:
                return await work(target)
        except DrawpointError as error:
            say(target.node, str(error))
            return None

    async def every() -> list[T | None]:
        return await asyncio.gather(*map(one, targets))

    return asyncio.run(every())


async def _plan(target: Target) -> "tuple[Settings, Reported | None]":
    from edge.config.sharing import differences, for_pushing
    from edge.pushing import fetch

    report = await fetch(target.sender, target.node)
    document = for_pushing(target.make(report) | {"site": target.sender.site, "node": target.node})
    lines = differences(report.document if report else {}, document)
    head = f"runs version {report.version_in_force}" if report else "has not reported yet"
    say(target.node, "\n".join([head, *(lines or ["no difference"])]))
    return document, report


async def _send(
    target: Target, document: "Settings", report: "Reported | None", timeout_s: float | None
) -> int:
    from edge.pushing import push

    answer = await push(
        target.sender,
        document,
        report,
        model=target.model,
        timeout_s=_DEFAULT_TIMEOUT_S if timeout_s is None else timeout_s,
        wait_if_away=timeout_s is not None,
    )
    if answer is None:
        say(target.node, "no answer yet; the change waits on the broker until the node takes it")
        return _WAITING
    reason = f": {answer.reason}" if answer.reason else ""
    say(target.node, f"version {answer.version} {answer.status.replace('_', ' ')}{reason}")
    return 0 if answer.status == "applied" else _REFUSED
