"""What a logged session is made of. `turns` makes these; `ledger` and `reasons` complete them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from simlib.formats.logs.items import LogItem
from simlib.formats.logs.records import Replacement
from simlib.formats.logs.schema import TurnSettings, Usage
from simlib.model.settings import Gauge, Limits
from simlib.model.vocabulary import UNSET
from simlib.rules.triggers import read_gauge

OVERFLOW = "context_length_exceeded"


class Reading(NamedTuple):
    """Codex's count at one moment, with the baseline that `body_after_prefix` would use."""

    reported: int = 0
    pending: int = 0
    earlier_reasoning: int = 0
    baseline: int = UNSET

    @property
    def active(self) -> int:
        return self.reported + self.pending + self.earlier_reasoning

    def gauge(self, limits: Limits) -> Gauge:
        return read_gauge(*self, limits.scope)


class Held(Struct, frozen=True, gc=False):
    """An item as history holds it, which may be smaller than the log has it."""

    id: int
    item: LogItem
    bytes: int
    estimate: int
    truncated: bool = False


@dataclass(slots=True, eq=False)
class Exchange:
    """A request, the model's answer and the outputs of its calls."""

    line: int | None
    sent: str
    answered: str
    items: list[LogItem] = field(default_factory=list)
    outputs: list[LogItem] = field(default_factory=list)
    usage: Usage | None = None
    response_id: str | None = None
    counted: bool = False  # Codex took its usage as the size of the context.
    includes_reasoning: bool = False
    summarising: bool = False
    follow_up: bool = False
    cut_off: bool = False  # The user or an agent's message broke in, so it has no usage.
    entered: int = 0
    held_tokens: int = 0  # The estimate of the history that it sent.
    reading: Reading = field(default_factory=Reading)

    @property
    def calls_tools(self) -> bool:
        return bool(self.outputs) or any(item.call_id for item in self.items)

    @property
    def asks_for_reset(self) -> bool:
        return any(item.name == "new_context" for item in self.items)


@dataclass(slots=True, eq=False)
class Rewrite:
    """A compaction."""

    line: int | None
    record: Replacement
    exchange: Exchange | None  # The request for its summary, if the log shows it.
    route: str
    cumulative_tokens: int | None
    recount: int | None = None
    window: int = 0
    reading: Reading = field(default_factory=Reading)
    resumed_reading: Reading = field(default_factory=Reading)  # Had Codex just been restarted.
    before: list[Held] = field(default_factory=list)
    after: list[Held] = field(default_factory=list)
    phase: str = "mid_turn"
    reason: str = "context_limit"
    model: str | None = None
    requested: bool = False  # The model called `new_context`.
    doubt: str | None = None  # What the log cannot tell apart.

    @property
    def resumed(self) -> bool:
        return self.reading is self.resumed_reading


class Recount(NamedTuple):
    """A total that no request gave: Codex's own estimate, or its rewrite after an overflow."""

    tokens: int
    overflow: bool


class Rollback(NamedTuple):
    turns: int


Beat = LogItem | Exchange | Rewrite | Recount | Rollback


@dataclass(slots=True, eq=False)
class LogTurn:
    line: int | None
    inherited: bool
    announced: bool  # By `task_started`, which logs before 0.101 lack.
    settings: TurnSettings
    usable: int | None
    before: list[Beat]  # What entered since the last turn ended.
    beats: list[Beat] = field(default_factory=list)
    described: bool = False  # By a `turn_context`, as is every turn that asks the model.
    status: str | None = None  # None until the log shows its end.
    error: str | None = None
    reading: Reading = field(default_factory=Reading)
    entered: int = 0  # By its end.
    last_size: int = 0  # What a request at its end would have held, in tokens.

    @property
    def model(self) -> str | None:
        return self.settings.model

    @property
    def exchanges(self) -> list[Exchange]:
        return [beat for beat in self.beats if type(beat) is Exchange and not beat.summarising]

    @property
    def rewrites(self) -> list[Rewrite]:
        return [beat for beat in self.beats if type(beat) is Rewrite]

    @property
    def has_input(self) -> bool:
        """False for a `/compact`."""
        return any(map(is_work, self.beats))


def is_work(beat: Beat) -> bool:
    """Input from a user or an agent, or an ordinary request."""
    if type(beat) is LogItem:
        return beat.kind in ("user", "agent")
    return type(beat) is Exchange and not beat.summarising
