from pydantic import BaseModel

from edge.config.strict import STRICT


class MetricsSettings(BaseModel):
    model_config = STRICT


class SparkplugSettings(BaseModel):
    model_config = STRICT
