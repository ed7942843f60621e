"""The one way in which a recording fails."""


class Unrecordable(Exception):
    """The real Codex cannot be made to play this scenario faithfully; the message says why."""
