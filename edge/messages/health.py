"""What a node says about itself."""

from typing import Literal

from pydantic import AwareDatetime, Field

from edge.messages.summary import Payload, State


class OutboxHealth(Payload):
    seq: int = Field(description="The newest `seq`.")
    oldest_seq: int | None = Field(description="The oldest `seq` that can still be replayed.")
    depth: int | None = Field(description="Messages that the broker has not yet accepted.")
    dropped: int | None = Field(description="Messages ever removed unsent, by the bound or damage.")
    unstored: int = Field(description="Summaries waiting in memory for the disk to take them.")


class CameraHealth(Payload):
    state: State | None = Field(description="Of its last summary since the service started.")
    age_s: float | None = Field(description="Time since that summary.")
    elapsed_s: float | None = Field(description="That summary's time from capture to result.")
    skipped: int = Field(description="Intervals that passed without a frame, through overload.")


class WorkerHealth(Payload):
    ready: bool = Field(description="Whether the analysis process is up.")
    restarts: int = Field(description="Times it was replaced after a crash or an overrun.")
    over_budget: int = Field(description="Frames that overran `budget_s`.")
    waiting: int = Field(description="Frames in memory that wait for their turn.")


class DiskHealth(Payload):
    free_mb: int = Field(description="Free space in the state folder.")
    frames_mb: float = Field(description="Space taken by recent frames.")


class ClockHealth(Payload):
    synchronized: bool | None = Field(description="The kernel's verdict; null if it is hidden.")
    last_step_s: float | None = Field(description="The last jump; negative for backwards.")


class Health(Payload):
    """Counts run from the service's start unless they say otherwise."""

    schema_version: Literal[1] = Field(default=1, alias="schema", description="Message format.")
    at: AwareDatetime = Field(description="When this was written, in UTC.")
    uptime_s: float = Field(description="Time since the service started.")
    problems: list[str] = Field(description="What needs attention, in words; empty if all is well.")
    overloaded: bool = Field(description="Whether frames were lately skipped or kept waiting.")
    connections: int = Field(description="Connections made to the broker.")
    outbox: OutboxHealth
    worker: WorkerHealth
    cameras: dict[str, CameraHealth]
    disk: DiskHealth
    clock: ClockHealth
    version: str = Field(description="The version of drawpoint.")
    model: str | None = Field(description="The model in use.")
    config_version: int = Field(description="The version of the config in force.")
