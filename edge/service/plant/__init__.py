"""The plant's own protocols. Each is imported only if the config asks for it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge.service.node import Node


def start(node: "Node") -> None:
    if settings := node.config.sparkplug:
        from edge.service.plant.sparkplug.link import SparkplugLink

        node.spawn(SparkplugLink(node, settings).run())
    if port := node.config.metrics.port:
        from edge.service.plant.metrics import registry_for
        from edge.service.plant.metrics_server import serve

        node.spawn(serve(registry_for(node), node.config.metrics.host, port))
