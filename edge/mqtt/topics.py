"""Topic names. All but `prefix` are relative to a node's prefix."""

STATUS = "status"
HEALTH = "health"
COMMAND = "command"
REPLY = "reply"
DESIRED = "config/desired"
REPORTED = "config/reported"


def prefix(site: str, node: str) -> str:
    return f"drawpoint/{site}/{node}/"


def camera(camera_id: str, leaf: str) -> str:
    return f"camera/{camera_id}/{leaf}"


def model_chunk(index: int) -> str:
    return f"model/chunk/{index}"


def camera_of(topic: str) -> str | None:
    return topic.split("/")[1] if topic.startswith("camera/") else None
