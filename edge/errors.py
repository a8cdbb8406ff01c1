"""The errors that users are meant to read. The command line prints them without a traceback."""


class DrawpointError(Exception):
    """Bad input. The message names the cause and holds no secret."""


class ConfigError(DrawpointError):
    """A config, or a value given in its place, cannot be used."""


class ImageError(DrawpointError):
    """No whole picture could be had."""


class ModelError(DrawpointError):
    """A model file is missing, damaged or of an unknown format."""
