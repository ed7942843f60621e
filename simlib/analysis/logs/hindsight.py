"""What the end of a turn shows about its exchanges."""

from itertools import pairwise

from simlib.analysis.logs.beats import Beat, Exchange, LogTurn
from simlib.formats.logs.items import LogItem


def review(turn: LogTurn) -> None:
    unpack_reports(turn)
    mark_failed_summaries(turn)
    mark_follow_ups(turn)


def unpack_reports(turn: LogTurn) -> None:
    """The result of a /review is written as an answer, though this thread made no request."""
    if turn.announced and not turn.described and not any(each.usage for each in turn.exchanges):
        beats: list[Beat] = []
        for beat in turn.beats:
            if type(beat) is Exchange and not beat.summarising:
                beats += (*beat.items, *beat.outputs)
            else:
                beats.append(beat)
        turn.beats = beats


def mark_failed_summaries(turn: LogTurn) -> None:
    """Usage with no answer is that of a summary, unless Codex counted it and had cause to ask."""
    for before, beat in pairwise([None, *turn.beats]):
        if type(beat) is Exchange and beat.response_id and not beat.items:
            after_answer = type(before) is Exchange and not before.calls_tools
            beat.summarising = after_answer or (not beat.counted and turn.status is not None)


def mark_follow_ups(turn: LogTurn) -> None:
    """More work remained if a tool was called or the turn went on, unless a Stop hook made it."""
    goes_on, broken_off = False, turn.status == "interrupted"
    for beat in reversed(turn.beats):
        if type(beat) is Exchange:
            beat.follow_up = goes_on or beat.calls_tools
            beat.cut_off = broken_off and beat.usage is None and not beat.outputs
            goes_on, broken_off = not beat.summarising, False
        elif type(beat) is LogItem:
            broken_off = broken_off or beat.kind == "agent"
            if beat.kind in ("hook", "user"):
                goes_on = beat.kind == "user"
