"""The plant's own protocols. Each is imported only if the config asks for it."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from edge.service.node import Node

_problems: "WeakKeyDictionary[Node, dict[str, str]]" = WeakKeyDictionary()


def start(node: "Node") -> None:
    troubles = _problems[node] = {}
    if settings := node.config.sparkplug:
        from edge.service.plant.sparkplug.link import SparkplugLink

        node.spawn(SparkplugLink(node, settings, troubles).run())
    if port := node.config.metrics.port:
        from edge.service.plant.metrics import registry_for
        from edge.service.plant.metrics_server import serve

        node.spawn(serve(registry_for(node), node.config.metrics.host, port, troubles))


def problems(node: "Node") -> list[str]:
    """What keeps either protocol from working, in words."""
    return [problem for problem in list(_problems.get(node, {}).values()) if problem]
