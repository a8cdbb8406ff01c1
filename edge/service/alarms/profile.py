"""What the config means for one camera's alarms."""

import hashlib
from dataclasses import dataclass
from typing import Self

from edge.config.alarms import AlarmSettings
from edge.config.schema import Config
from edge.messages.alarm import AlarmName

# Some sites put one picture a day into a folder.
_FOLDER_PATIENCE_S = 2 * 86400


@dataclass(frozen=True)
class Profile:
    site: str
    node: str
    camera: str
    settings: AlarmSettings
    enabled: frozenset[AlarmName]
    view_digest: str
    """Changes with anything in the config that changes the sizes of the same rock."""
    silent_s: float
    moisture_topic: str | None

    @classmethod
    def of(cls, config: Config, camera: str) -> Self:
        own = config.cameras[camera]
        settings = config.alarms.overridden_by(own.alarms)
        enabled = {name for name in AlarmName if getattr(settings, name).enabled}
        if not settings.wet_muck.classes:
            enabled.discard(AlarmName.WET_MUCK)
        view = own.view.model_dump_json(exclude={"sieves_mm"}, exclude_defaults=True)
        patience_s = 3 * own.interval_s + _FOLDER_PATIENCE_S * (own.kind == "folder")
        origin = {"site": config.site, "node": config.node, "camera": camera}
        topic = settings.wet_muck.moisture_topic.format(**origin)
        return cls(
            **origin,
            settings=settings,
            enabled=frozenset(enabled),
            view_digest=hashlib.sha256(view.encode()).hexdigest()[:16],
            silent_s=settings.no_view.silent_s or settings.no_view.after_s + patience_s,
            moisture_topic=topic if AlarmName.WET_MUCK in enabled else None,
        )
