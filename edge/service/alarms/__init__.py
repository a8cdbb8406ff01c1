"""Alarms and shift summaries."""


def start(node: object) -> None:
    pass
