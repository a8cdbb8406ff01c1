"""`drawpoint doctor`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("doctor")
def doctor(
    config: Annotated[Path, typer.Option(help="The node's config file.")] = Path(
        "/etc/drawpoint/config.yaml"
    ),
) -> None:
    """Check config, disk, clock, broker, model and cameras. Exits with 1 if one fails."""
    import os

    from edge.doctor import examine
    from edge.service.systemd import printable

    failed = False
    for verdict, subject, fact, advice in examine(config):
        failed |= verdict == "FAIL"
        lines = [*fact.splitlines(), *([f"-> {advice}"] if advice else [])]
        print(
            f"{verdict:<4}  {subject:<15} " + f"\n{'':22}".join(map(printable, lines)), flush=True
        )
    if os.geteuid() == 0:
        print("Root may read every file. Check as the service: sudo -u drawpoint drawpoint doctor")
    raise typer.Exit(int(failed))
