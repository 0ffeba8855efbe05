"""The error that users see as one line rather than a traceback."""


class CrowdstreamError(ValueError):
    """Something the user can put right. The message names the cause and the place."""
