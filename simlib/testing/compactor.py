"""Property tests for any function that fits a list of messages into a token budget."""

import copy
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from hypothesis.strategies import SearchStrategy

from simlib.formats.messages import SYSTEM_ROLES, Contents, Message, contents
from simlib.testing.finding import first_failure
from simlib.testing.messages import WORD, Api, TokenCounter, conversations, estimate_tokens
from simlib.testing.simplify import simplify

Compactor = Callable[[list[Message]], list[Message]]


@dataclass
class Trial:
    """One call of a compactor."""

    budget: int
    count_tokens: TokenCounter
    given: list[Message]
    argument: list[Message]
    """The copy of `given` that the compactor got, as it left it."""
    result: list[Message]

    @cached_property
    def system(self) -> list[Message]:
        return [message for message in self.given if message.get("role") in SYSTEM_ROLES]

    @cached_property
    def latest_user(self) -> list[Message]:
        return [message for message in self.given if message.get("role") == "user"][-1:]

    @cached_property
    def essential_tokens(self) -> int:
        return self.count_tokens(self.system + self.latest_user)

    @property
    def is_impossible(self) -> bool:
        """Whether what must be kept is over the budget by itself."""
        return self.essential_tokens > self.budget

    def loses(self, wanted: list[Message]) -> bool:
        """Whether a wanted message is gone or changed, unless nothing else could have fitted."""
        if self.is_impossible and self.count_tokens(self.result) <= self.budget:
            return False
        kept = list(map(contents, self.result))
        return any(contents(message) not in kept for message in wanted)


# Each invariant returns what went wrong, or None.


def fits_budget(trial: Trial) -> str | None:
    """The result is within the budget, or as small as the messages that must be kept."""
    tokens = trial.count_tokens(trial.result)
    if tokens > max(trial.budget, trial.essential_tokens):
        return f"the result has {tokens:,} tokens, and the budget is {trial.budget:,}"
    return None


def keeps_system(trial: Trial) -> str | None:
    """Every system or developer message is kept whole."""
    return "the system message is gone or changed" if trial.loses(trial.system) else None


def keeps_latest_user(trial: Trial) -> str | None:
    """The latest user message is kept whole."""
    return "the latest user message is gone or changed" if trial.loses(trial.latest_user) else None


def no_orphans(trial: Trial) -> str | None:
    """Every call has its output, and every output follows its call."""
    waiting: list[str] = []
    for message in trial.result:
        held = contents(message)
        if held.answers in waiting:
            waiting.remove(held.answers)
        elif held.answers is not None:
            return f"the output of {held.answers!r} has no call before it"
        elif waiting and any("tool_calls" in each for each in trial.result):
            break  # Chat Completions allows nothing between a call and its output.
        waiting += held.calls
    return f"the call {waiting[0]!r} is not followed by its output" if waiting else None


def keeps_order(trial: Trial) -> str | None:
    """What is kept comes once and in its original order. New messages may go anywhere."""
    original = [mark for message in trial.given for mark in _marks(contents(message))]
    known, remaining = set(original), iter(original)
    for index, message in enumerate(trial.result):
        if any(mark in known and mark not in remaining for mark in _marks(contents(message))):
            return f"result[{index}] is repeated or out of order"
    return None


def leaves_input_alone(trial: Trial) -> str | None:
    """The list that was passed in, and the dicts in it, are unchanged."""
    return "the function changed its argument" if trial.argument != trial.given else None


INVARIANTS: dict[str, Callable[[Trial], str | None]] = {
    invariant.__name__: invariant
    for invariant in (
        fits_budget,
        keeps_system,
        keeps_latest_user,
        no_orphans,
        keeps_order,
        leaves_input_alone,
    )
}


def _marks(message: Contents) -> list[tuple[str, str]]:
    """What a message is recognised by. Calls and outputs go by id, as their text may be masked."""
    if message.answers is not None:
        return [("output", message.answers)]
    return [("call", call) for call in message.calls] or [(message.role, message.text)]


class CompactorFailure(AssertionError):
    """A broken invariant, with the smallest conversation found that breaks it."""

    def __init__(self, invariant: str, problem: str, messages: list[Message], result: object):
        self.invariant, self.messages, self.result = invariant, messages, result
        shown = "" if result is None else f"\nresult = {_source(result)}"
        super().__init__(f"{invariant}: {problem}\n\nmessages = {_source(messages)}{shown}")


def _source(value: object) -> str:
    """Python for a list of messages: one to a line, with long filler written as a product."""
    if not (value and isinstance(value, list)):
        return repr(value)

    def product(filler: re.Match[str]) -> str:
        return f"' + {WORD!r} * {len(filler[0]) // len(WORD)}"

    lines = (re.sub(f"(?:{WORD}){{4,}}+'", product, repr(message)) for message in value)
    return "[\n" + "".join(f"    {line},\n" for line in lines) + "]"


def _failure(
    fn: Compactor, trial: Trial, invariants: list[str], refusal: type[Exception]
) -> CompactorFailure | None:
    result = None
    try:
        result = fn(trial.argument)
        if not isinstance(result, list):
            raise TypeError(f"expected a list, got {type(result).__name__}")
        for message in result:
            contents(message)
    except Exception as error:
        if result is None and trial.is_impossible and isinstance(error, refusal):
            return None
        failure = CompactorFailure("returns_messages", repr(error), trial.given, result)
        failure.__cause__ = error
        return failure
    trial.result = result
    for name in invariants:
        if problem := INVARIANTS[name](trial):
            return CompactorFailure(name, problem, trial.given, result)
    return None


def _chosen(only: Collection[str], skip: Collection[str]) -> list[str]:
    only, skip = ([names] if isinstance(names, str) else names for names in (only, skip))
    if unknown := {*only, *skip} - INVARIANTS.keys():
        raise ValueError(f"no invariant {min(unknown)!r}; there are {', '.join(INVARIANTS)}")
    return [name for name in INVARIANTS if name in only and name not in skip]


def check_compactor(
    fn: Compactor,
    *,
    budget: int,
    count_tokens: TokenCounter = estimate_tokens,
    api: Api = "chat",
    only: Collection[str] = tuple(INVARIANTS),
    skip: Collection[str] = (),
    refusal: type[Exception] = ValueError,
    messages: SearchStrategy[list[Message]] | None = None,
    examples: int = 300,
    seed: int = 0,
) -> None:
    """Call `fn` on generated conversations, and raise an AssertionError if it breaks an invariant.

    When the system message and the latest user message alone exceed the budget, no result can both
    fit and keep them. Then `fn` may fit by cutting them, return just them, or raise `refusal`.

    Args:
        fn: Takes a list of message dicts and returns the list to send.
        budget: The most tokens that a result may have. `fn` is not told: give it the same number.
        count_tokens: Counts a list of messages. Pass the counter that `fn` uses.
        api: "chat" for Chat Completions messages, "responses" for Responses input items.
        only: The names in `INVARIANTS` to check.
        skip: The names to leave out.
        refusal: The exception by which `fn` declines an impossible conversation.
        messages: A Hypothesis strategy to use instead of `conversations`.
        examples: How many conversations to try.
        seed: The same seed tries the same conversations.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    if budget < 1:
        raise ValueError(f"budget must be at least 1, not {budget}")
    invariants = _chosen(only, skip)
    had_to_compact = False
    latest: CompactorFailure | None = None

    def fails(given: list[Message]) -> bool:
        nonlocal had_to_compact, latest
        trial = Trial(budget, count_tokens, given, copy.deepcopy(given), [])
        had_to_compact = had_to_compact or (count_tokens(given) > budget >= trial.essential_tokens)
        failure = _failure(fn, trial, invariants, refusal)
        latest = failure or latest  # Both ways of shrinking fail last on their smallest example.
        return failure is not None

    generated = conversations(api, budget=budget, count_tokens=count_tokens)
    first_failure(generated if messages is None else messages, fails, examples, seed, shrink=True)
    if latest and messages is None:
        simplify(latest.messages, fails)
    if latest:
        raise latest
    if not had_to_compact:
        raise ValueError(
            f"nothing was tested: no conversation was over the budget of {budget:,} and could be "
            "made to fit; change budget or examples, or pass your own messages"
        )
