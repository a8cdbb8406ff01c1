"""`drawpoint console`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge.errors import ConfigError

app = typer.Typer()

_CONFIG_HELP = "A config that names the site, the broker and a state_dir."


@app.callback(invoke_without_command=True)
def console(
    context: typer.Context,
    config: Annotated[Path | None, typer.Option(help=_CONFIG_HELP)] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="In place of console.port.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="In place of console.host. Off loopback it needs a login.")
    ] = None,
) -> None:
    """Serve the control room's page, until stopped."""
    if context.invoked_subcommand:
        return
    if config is None:
        raise typer.BadParameter("it is missing", param_hint="--config")
    import asyncio

    from edge.cli._extras import needs_extra
    from edge.config.console import listening_address
    from edge.config.loading import load_config
    from edge.service.systemd import notify, start_logging

    with needs_extra("console"):
        from edge.console.server import address_of, serve

    loaded = load_config(config)
    try:
        host = listening_address(host or loaded.console.host)
    except ValueError as error:
        raise ConfigError(f"--host {error}") from None
    settings = loaded.console.model_copy(update={"host": host, "port": port or loaded.console.port})

    def announce() -> None:
        print(f"The console of {loaded.site} is at {address_of(settings)}", flush=True)
        notify("READY=1")

    start_logging()
    asyncio.run(serve(loaded.model_copy(update={"console": settings}), announce))


@app.command("password")
def password(
    name: Annotated[str, typer.Argument(help="The user's name.")],
    config: Annotated[Path, typer.Option(help=_CONFIG_HELP)],
    remove: Annotated[bool, typer.Option("--remove", help="Take the login away.")] = False,
) -> None:
    """Add a login or change its password, which is asked for or read from standard input."""
    from edge.config.loading import load_config
    from edge.console.logins import Logins

    logins = Logins(load_config(config).state_dir)
    if remove:
        logins.remove(name)
    elif sys.stdin.isatty():
        typed = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
        logins.set_password(name, typed)
    else:
        logins.set_password(name, sys.stdin.readline(1000).rstrip("\r\n"))
    print(f"Logins: {', '.join(logins.names()) or 'none'}")
