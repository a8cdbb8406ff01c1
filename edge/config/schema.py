"""The config file as a whole."""

from pathlib import Path

from pydantic import BaseModel, Field

from edge.cameras.settings import SourceSettings
from edge.config.alarms import AlarmSettings, CameraAlarmSettings, ShiftSettings
from edge.config.broker import MqttSettings
from edge.config.console import ConsoleSettings
from edge.config.plant import MetricsSettings, SparkplugSettings
from edge.config.strict import STRICT, Id
from edge.config.updates import UpdateSettings
from edge.sizing.view import View

FORMAT = 1
RESTART_KEYS = ("state_dir", "mqtt", "sparkplug", "metrics", "console")
"""Read once, at start."""
LOCAL_KEYS = (*RESTART_KEYS, "updates")
"""Only a node's own file sets these."""


class StorageSettings(BaseModel):
    """What the state folder may hold."""

    model_config = STRICT

    max_summaries: int = Field(
        1_500_000,
        ge=10,
        le=100_000_000,
        description="Summaries kept for sending and replay. Past it the oldest go.",
    )
    frames_mb: float = Field(
        1000, ge=0, le=10_000_000, description="Quota for recent frames; 0 keeps none."
    )


class CameraSettings(SourceSettings, View):
    """Where one camera's frames come from, and what they show."""

    model_config = STRICT

    interval_s: float = Field(
        60,
        ge=0.01,
        le=7 * 86400,
        description="Time between frames. A folder's files are measured as they appear.",
    )
    alarms: CameraAlarmSettings = Field(
        CameraAlarmSettings(), description="Where this camera's alarms differ from the node's."
    )

    @property
    def view(self) -> View:
        """Without the address and the login."""
        return View(**{key: getattr(self, key) for key in View.model_fields})


class Config(BaseModel):
    """One node."""

    model_config = STRICT

    format: int = Field(FORMAT, ge=1, le=FORMAT, description="The version of this file's format.")
    version: int = Field(
        0, ge=0, lt=2**53, description="This document's version, published as `config_version`."
    )
    site: Id = Field(description="The mine's name in topics.")
    node: Id = Field(description="This box's name in topics; unique within the site.")
    state_dir: Path = Field(
        Path("/var/lib/drawpoint"), description="Holds the outbox and recent frames."
    )
    model: Path | None = Field(
        None, description="A model file, or the `pushed:...` of `drawpoint model push`."
    )
    budget_s: float = Field(
        300, gt=0, le=3600, description="Longest time from capture to summary; then `over_budget`."
    )
    health_interval_s: float = Field(
        30, ge=0.1, le=3600, description="Time between health messages while nothing changes."
    )
    overlay_width_px: int = Field(640, ge=64, le=4096, description="Width of the overlay picture.")
    mqtt: MqttSettings = Field(MqttSettings(), description="The broker.")
    updates: UpdateSettings = Field(UpdateSettings(), description="Who may push changes.")
    storage: StorageSettings = Field(StorageSettings(), description="Limits on disk use.")
    alarms: AlarmSettings = Field(AlarmSettings(), description="Limits for every camera.")
    shifts: ShiftSettings = Field(ShiftSettings(), description="When shifts begin.")
    sparkplug: SparkplugSettings | None = Field(None, description="Also publish Sparkplug B.")
    metrics: MetricsSettings = Field(MetricsSettings(), description="Prometheus metrics.")
    console: ConsoleSettings = Field(ConsoleSettings(), description="Read by the console only.")
    cameras: dict[Id, CameraSettings] = Field({}, max_length=500, description="Cameras, by id.")
