"""What every section of the config file has in common."""

import re
from typing import Annotated

from pydantic import AfterValidator, ConfigDict

STRICT = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


def check_id(text: str) -> str:
    """An id is one level of a topic and the name of a folder."""
    if not re.fullmatch(r"\w([\w. -]{0,58}[\w.-])?", text):
        raise ValueError(
            "an id has up to 60 letters, digits, inner spaces, '.', '-' or '_', and starts with "
            "a letter or digit; '/', '+' and '#' cannot be part of a topic name"
        )
    return text


Id = Annotated[str, AfterValidator(check_id)]
