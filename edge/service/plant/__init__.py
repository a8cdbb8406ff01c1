"""The plant's own protocols."""


def start(node: object) -> None:
    pass
