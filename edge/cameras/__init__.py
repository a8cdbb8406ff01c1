"""Where frames come from. One module per kind of source, behind `source.Source`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge.cameras.settings import SourceSettings
    from edge.cameras.source import IsDone, Source


def open_source(settings: SourceSettings, is_done: IsDone = lambda identity: False) -> Source:
    """Touches neither disk nor network and cannot fail: every fault comes from `grab`."""
    # Imported here, since the short-lived capture processes load this package too.
    if settings.kind == "folder":
        from edge.cameras.folder import FolderSource

        return FolderSource(settings, is_done)
    if settings.kind == "sim":
        from edge.cameras.sim import SimSource

        return SimSource(settings)
    from edge.cameras.isolated import IsolatedSource

    return IsolatedSource(settings)
