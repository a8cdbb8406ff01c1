"""The keys for the plant's own protocols."""

import ipaddress

from pydantic import BaseModel, Field, field_validator

from edge.config.broker import MqttSettings
from edge.config.strict import STRICT, Id


class MetricsSettings(BaseModel):
    """Where Prometheus finds the node's metrics."""

    model_config = STRICT

    port: int | None = Field(
        None, ge=1, le=65535, description="Serve `/metrics` on this port. Default: off."
    )
    host: str = Field(
        "127.0.0.1",
        max_length=45,
        description="The address to listen on; `0.0.0.0` for all. There is no login.",
    )

    @field_validator("host")
    @classmethod
    def _an_address(cls, host: str) -> str:
        try:
            return str(ipaddress.ip_address("127.0.0.1" if host.lower() == "localhost" else host))
        except ValueError:
            raise ValueError("give one of this box's IP addresses, without a port") from None


class SparkplugSettings(BaseModel):
    """A second connection, which speaks Sparkplug B 3.0. `sparkplug: {}` takes every default."""

    model_config = STRICT

    group_id: Id | None = Field(None, description="The Sparkplug group. Default: `site`.")
    edge_node_id: Id | None = Field(None, description="The Sparkplug edge node. Default: `node`.")
    primary_host_id: Id | None = Field(
        None, description="Publish only while this host application's STATE is online."
    )
    mqtt: MqttSettings | None = Field(
        None, description="Another broker, with a login of its own. Default: the node's `mqtt`."
    )
