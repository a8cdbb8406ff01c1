"""Progress bars, on standard error so that they never mix with results."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def progress_bar(shown: bool = True) -> Progress:
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and console.is_terminal),
    )
