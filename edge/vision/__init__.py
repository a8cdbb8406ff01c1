"""Pixels to fragment labels and scene state. No I/O, no clock, no config files."""
