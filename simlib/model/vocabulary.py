"""The enumerations. Each is a number to the compiler and equals its own name to everyone else."""

from enum import IntEnum

UNSET = 2**53
"""An absent number. It is far above any real count, so an unset limit is never reached."""


class Word(IntEnum):
    """`Kind.USER == "user"`, so a policy or a test may use whichever reads better."""

    def __str__(self) -> str:
        return self._name_.lower()

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self._name_}"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __eq__(self, other: object) -> bool:
        return other == self._name_.lower() if isinstance(other, str) else int.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._name_.lower())


class Kind(Word):
    """What an item of history is."""

    TOOLS = 0  # The tool schemas, for models that keep them in history.
    INSTRUCTIONS = 1  # The model's base instructions, likewise.
    CONTEXT = 2  # Developer instructions, AGENTS.md and the environment.
    NOTICE = 3  # Codex's own remarks: a model switch, a token-budget reminder, an abort.
    DEVELOPER = 4  # A client's developer message.
    USER = 5
    HOOK = 6  # The prompt of a Stop hook that blocked.
    AGENT = 7  # A message from another agent.
    REASONING = 8
    ASSISTANT = 9
    CALL = 10
    OUTPUT = 11
    SUMMARY = 12  # What a local compaction wrote.
    OPAQUE = 13  # The encrypted item that a remote compaction returned.


class Mail(Word):
    """The type of a message between agents."""

    NONE = 0
    TASK = 1
    PROGRESS = 2
    FINAL = 3


class Scope(Word):
    """Which tokens count against the limit."""

    TOTAL = 0
    BODY_AFTER_PREFIX = 1


class Route(Word):
    """How history is replaced."""

    LOCAL = 0
    REMOTE = 1
    TOKEN_BUDGET = 2


class Phase(Word):
    """Where in a turn a compaction runs."""

    PRE_TURN = 0
    MID_TURN = 1
    POST_TURN = 2
    STANDALONE_TURN = 3


class Reason(Word):
    """Why a compaction runs."""

    CONTEXT_LIMIT = 0
    USER_REQUESTED = 1
    MODEL_DOWNSHIFT = 2
    COMP_HASH_CHANGED = 3


class Status(Word):
    """How a turn or a compaction ended."""

    COMPLETED = 0
    FAILED = 1
    INTERRUPTED = 2


class Error(Word):
    """Why a request got no answer."""

    NONE = 0
    CONTEXT_LENGTH_EXCEEDED = 1
    SERVER_ERROR = 2  # Transient, so Codex retries.
    INVALID_PROMPT = 3
    ABORTED = 4  # The user interrupted.


class Hook(Word):
    """What a pre-compact or post-compact hook answers."""

    NONE = 0
    CONTINUE = 1
    STOP = 2


def known(number: int) -> int | None:
    """None for `UNSET`, and for a share of it such as 95% of a window that nobody gave."""
    return number if number < UNSET // 100 else None
