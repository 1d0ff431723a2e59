"""The failures that users see as one line, with no traceback."""


class InputError(Exception):
    """A file or setting is wrong. The message names the file, the place and the cause."""


class InfrastructureError(Exception):
    """Ray, a rig or the disk failed."""
