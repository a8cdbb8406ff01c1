from pydantic import BaseModel

from edge.config.strict import STRICT


class ConsoleSettings(BaseModel):
    model_config = STRICT
