"""A log as a stream of records, with what a fork inherited in front of its own."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from simlib.formats.logs import schema
from simlib.formats.logs.files import Neighbours, lines_of
from simlib.formats.logs.items import LogItem, measure, size, text_of
from simlib.model.errors import InputError

OPENING_LINES = 20  # A file that has no record of Codex's among these is no log.
MAX_ANCESTORS = 200
COPYING_SECONDS = 1.0  # A fork writes its copies in one burst.
RECORD_START = b'{"timestamp":"'
TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
TURN_STARTS = ("task_started", "turn_started")
UNDECODABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
KNOWN_TYPES = {shape.__struct_config__.tag for shape in schema.KnownLine.__args__}

decode_known = msgspec.json.Decoder(schema.KnownLine).decode
decode_other = msgspec.json.Decoder(schema.OtherLine).decode


class Replacement(NamedTuple):
    """A `compacted` record, as sizes."""

    summary_bytes: int
    history: list[LogItem] | None
    window_number: int | None
    lineage: tuple[str | None, str | None, str | None]  # This window, the last and the first.
    response_id: str | None
    previous_turn: schema.TurnSettings | None


Record = LogItem | Replacement | schema.Event | schema.UsageRecord | schema.TurnSettings
Placed = tuple[Any, int | None, str, bool]
"""A `Record`, its line (None in another file), its time, and whether it is inherited."""


class Log:
    """One file. `meta` is known at once; what was damaged or missing, after `records`."""

    def __init__(self, path: Path, neighbours: Neighbours | None = None) -> None:
        self.path, self.neighbours = path, neighbours or Neighbours()
        self.damaged_lines: list[int] = []
        self.unfinished = False  # Codex was still writing the last line.
        self.missing_parent = False
        self.offset = 0
        lines = self.decoded()
        self.meta = schema.SessionMeta()
        first = next(lines)
        if isinstance(first[1], schema.MetaLine):
            self.meta = first[1].payload
        self.lines = chain([first], lines)

    def decoded(self) -> Iterator[tuple[int, Any]]:
        recognised, failures = False, 0
        for number, text in enumerate(lines_of(self.path), 1):
            self.offset += len(text)
            try:
                yield number, decode_known(text)
                recognised = True
            except UNDECODABLE:
                for line in self.unusual(text, number):
                    yield number, line
                    recognised = True
                failures += not text.isspace()
                if not recognised and failures >= OPENING_LINES:
                    break
        if not recognised:
            raise InputError(f"{self.path}: not a Codex log (a rollout-….jsonl file in UTF-8)")

    def unusual(self, text: bytes, number: int) -> list[Any]:
        """An unknown type, the oldest format, or damage."""
        if text.isspace():
            return []
        try:
            other = decode_other(text)
            if other.type not in KNOWN_TYPES:
                return without_envelope(other, text)
        except UNDECODABLE:
            if not text.endswith(b"\n") and text.startswith(b"{"):
                self.unfinished = True
                return []
        self.damaged_lines.append(number)
        return salvaged(text)

    def records(self) -> Iterator[Placed]:
        for ancestor, end in self.ancestors():
            yield from ancestor.own_file(end)
        yield from self.own_file()

    def ancestors(self) -> list[tuple["Log", schema.HistoryBase]]:
        """The files that a fork refers to instead of copying them, oldest first."""
        found: list[tuple[Log, schema.HistoryBase]] = []
        log, seen = self, {self.path.name}
        while base := log.meta.history_base:
            path = self.neighbours.find(base.thread_id, self.path)
            try:
                if path is None or path.name in seen or len(found) == MAX_ANCESTORS:
                    raise InputError("no parent")
                log = Log(path)
            except InputError:
                self.missing_parent = True
                break
            seen.add(path.name)
            found.append((log, base))
        return found[::-1]

    def own_file(
        self, end: schema.HistoryBase | None = None, items: bool = True
    ) -> Iterator[Placed]:
        """The records in this file. An `end` makes it another log's parent, read only that far."""
        copies = Copies(self.meta)
        inherited = copies.expected
        for number, line in self.lines:
            if end is not None and self.is_past(end, line):
                return
            inherited = inherited and copies.include(line)
            record, place = line.payload, number if end is None else None
            try:
                if type(record) is msgspec.Raw:
                    record = measure(record, line.metadata, place) if items else None
                elif type(record) is schema.Compacted:
                    record = replacement(record, place)
            except UNDECODABLE:
                self.damaged_lines.append(number)
                continue
            if record is not None and type(record) is not schema.SessionMeta:
                yield record, place, line.timestamp, inherited or end is not None

    def is_past(self, end: schema.HistoryBase, line: schema.Line) -> bool:
        if line.ordinal is not None and end.end_ordinal_exclusive is not None:
            return line.ordinal >= end.end_ordinal_exclusive
        return end.end_byte_offset is not None and self.offset > end.end_byte_offset


class Copies:
    """Tells where the records that a fork copied from its parent end."""

    def __init__(self, meta: schema.SessionMeta) -> None:
        self.thread_id, self.first_own = meta.id, meta.subagent_history_start_ordinal
        copied = meta.forked_from_id is not None and meta.history_base is None
        self.expected = copied or self.first_own is not None
        self.ids_tell = False
        self.time = ""

    def include(self, line: schema.KnownLine) -> bool:
        if self.first_own is not None and line.ordinal is not None:
            return line.ordinal < self.first_own
        event = line.payload
        if isinstance(event, schema.Event) and event.type in TURN_STARTS:
            self.ids_tell = TIME_ORDERED_ID.fullmatch(str(event.turn_id)) is not None
            if self.ids_tell:
                return bool(event.turn_id < self.thread_id)
        before, self.time = self.time, line.timestamp
        return self.ids_tell or (seconds_between(before, self.time) or 0) < COPYING_SECONDS


def seconds_between(earlier: str, later: str) -> float | None:
    try:
        gap = datetime.fromisoformat(later) - datetime.fromisoformat(earlier)
    except (ValueError, TypeError):
        return None
    return max(0.0, gap.total_seconds())


def without_envelope(other: schema.OtherLine, text: bytes) -> list[Any]:
    if len(other.payload) > 0:
        return []
    if other.type in ("message", "reasoning") or "_call" in (other.type or ""):
        return [schema.ItemLine(payload=msgspec.Raw(text.strip()))]
    if isinstance(other.id, str) and len(other.instructions) > 0:
        return [schema.MetaLine(payload=schema.SessionMeta(other.id))]
    return []


def salvaged(text: bytes) -> list[Any]:
    """The whole records in a line where one was written straight after another."""
    cut = max(0, text.rfind(RECORD_START))
    lines = []
    for piece in (text[:cut], text[cut:]) if cut else ():
        try:
            lines.append(decode_known(piece))
        except UNDECODABLE:
            continue
    return lines


def replacement(record: schema.Compacted, line: int | None) -> Replacement:
    history = None
    if record.replacement_history is not None:
        metadata = iter(record.replacement_history_metadata or ())
        items = (measure(raw, next(metadata, None), line) for raw in record.replacement_history)
        history = [item for item in items if item is not None]
    number, name = record.window_number, record.window_id
    if isinstance(name, int):  # For a while the id was the number.
        number, name = number or name, str(name)
    previous = record.resume_metadata.previous_turn_settings if record.resume_metadata else None
    lineage = (name, record.previous_window_id, record.first_window_id)
    response_id = record.compaction_response_id
    return Replacement(size(record.message), history, number, lineage, response_id, previous)


def openings(path: Path, lines: Collection[int], length: int) -> dict[int, str]:
    """How the items on these lines begin. This is the only way that text leaves a log."""
    texts = {}
    for number, line in islice(Log(path).lines, max(lines, default=0) * 2):
        if number in lines and isinstance(line, schema.ItemLine):
            texts[number] = " ".join(text_of(line.payload)[: length * 4].split())[:length]
    return texts
