"""The known ways in which a session goes wrong, each with its remedy."""

from collections.abc import Iterator
from typing import NamedTuple

from simlib.analysis.logs.beats import OVERFLOW, LogTurn
from simlib.analysis.logs.session import Session
from simlib.analysis.sentences import counted
from simlib.formats.logs.items import LogItem
from simlib.model.trace import Trace
from simlib.rules.estimates import tokens_in

HIGH_FLOOR_PERCENT = 15  # Of the limit. In public logs all kept messages come to about 5%.
PASTE_TOKENS = 2_000
SURELY_BELOW_PERCENT = 90  # Of the usable window; a refused request's size is only estimated.


class Trouble(NamedTuple):
    name: str
    evidence: str
    remedy: str


def troubles_of(session: Session, trace: Trace) -> tuple[Trouble, ...]:
    """`trace` may be an outline. What a fork inherited is its parent's trouble."""
    own = [turn for turn in session.turns if not turn.inherited]
    return (
        *stuck_thread(own, trace),
        *small_server_window(own, session),
        *compaction_loop(trace),
        *lost_task(own),
        *high_floor(own, session),
    )


def stuck_thread(turns: list[LogTurn], trace: Trace) -> Iterator[Trouble]:
    in_compaction = {failure.step for failure in trace.failed_compactions}
    longest = run = 0
    for step, turn in enumerate(turns, len(trace.turns) - len(turns)):
        blocked = turn.error == OVERFLOW or (turn.status == "failed" and step in in_compaction)
        run = run + 1 if blocked else 0
        longest = max(longest, run)
    if longest > 1 or (run and turns[-1].error == OVERFLOW):
        yield Trouble(
            "stuck thread",
            f"{counted(longest, 'turn')} in a row ended in an overflow or a failed compaction. "
            "Codex does not compact after an overflow, so the next request is longer still.",
            "Try /compact. If that fails too, fork from an earlier turn or start a new thread; "
            "then lower model_auto_compact_token_limit, so that the largest step still fits.",
        )


def small_server_window(turns: list[LogTurn], session: Session) -> Iterator[Trouble]:
    for turn in turns:
        usable = session.rules.of(turn).usable
        if turn.error == OVERFLOW and 0 < turn.last_size * 100 < usable * SURELY_BELOW_PERCENT:
            usages = (e.usage for t in turns if t.model == turn.model for e in t.exchanges)
            served = max((usage.input_tokens for usage in usages if usage), default=0)
            size = f"about {served:,}, the most that it accepted" if served else "the real one"
            yield Trouble(
                "server window below the catalog's",
                f"The server refused about {turn.last_size:,} tokens, while Codex took "
                f"{usable:,} to be usable.",
                f"Set model_context_window to {size}, so that Codex compacts in time.",
            )
            return


def compaction_loop(trace: Trace) -> Iterator[Trouble]:
    if loops := trace.totals.loops:
        yield Trouble(
            "compaction loop",
            f"{counted(loops, 'compaction')} came within one response of the one before.",
            "What survives a compaction, plus one step, already reaches the limit. Raise "
            "model_auto_compact_token_limit or the window, lower tool_output_token_limit, or "
            "start a new thread.",
        )


def lost_task(turns: list[LogTurn]) -> Iterator[Trouble]:
    resets = [each for turn in turns for each in turn.rewrites if each.route == "token_budget"]
    if lost := [each for each in resets if each.phase == "mid_turn" and not each.requested]:
        yield Trouble(
            "reset lost the task",
            f"{counted(len(lost), 'reset')} came mid-turn, unasked. A reset keeps no user "
            "message, so the model went on without the prompt.",
            "Keep the task in a file that AGENTS.md points to, or turn features.token_budget off.",
        )


def bulky_prompts(history: list[LogItem]) -> list[tuple[int, int]]:
    """The images and tokens of each user's message that has images or is long."""
    prompts = (item for item in history if item.kind == "user")
    sizes = ((item.images, tokens_in(item.bytes + item.extra_bytes)) for item in prompts)
    return [(images, tokens) for images, tokens in sizes if images or tokens >= PASTE_TOKENS]


def holds_floor_up(history: list[LogItem], limit: int) -> bool:
    tokens = sum(tokens for _, tokens in bulky_prompts(history))
    return tokens > 0 and tokens * 100 >= limit * HIGH_FLOOR_PERCENT


def high_floor(turns: list[LogTurn], session: Session) -> Iterator[Trouble]:
    """Told of the latest compaction that it applies to."""
    for turn in reversed(turns):
        limit = session.rules.of(turn).auto_compact_limit
        for kept in ([held.item for held in each.after] for each in reversed(turn.rewrites)):
            if holds_floor_up(kept, limit):
                images, tokens = map(sum, zip(*bulky_prompts(kept), strict=True))
                what = f"Messages with {counted(images, 'image')}" if images else "Long messages"
                yield Trouble(
                    "images or pastes hold the floor up",
                    f"{what} kept {tokens:,} tokens through a compaction, against a limit of "
                    f"{limit:,}.",
                    "Your own messages survive compaction. Put long texts and images in files and "
                    "give their paths, since what a tool reads is not kept; or start a new thread.",
                )
                return
