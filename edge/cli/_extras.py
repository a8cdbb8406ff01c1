"""A clear answer when a command's optional packages are not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from edge.errors import DrawpointError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise DrawpointError(
            f"this command needs {error.name}, which comes with the `{extra}` extra: "
            f'in a checkout, run pip install ".[{extra}]"'
        ) from None
