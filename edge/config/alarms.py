from pydantic import BaseModel

from edge.config.strict import STRICT


class AlarmSettings(BaseModel):
    model_config = STRICT


class CameraAlarmSettings(BaseModel):
    model_config = STRICT


class ShiftSettings(BaseModel):
    model_config = STRICT
