"""What the engine tells its tracer. Nothing here changes a run, so a compiled one skips it all."""

from simlib.engine.script import Action, Reply
from simlib.engine.state import Load, Queue, Session
from simlib.model.item import Item
from simlib.model.settings import Gauge, Model
from simlib.model.vocabulary import Phase, Reason, Status


def step_began(s: Session) -> None:
    if s.tracer:
        s.tracer.step += 1


def turn_began(s: Session) -> None:
    if s.tracer:
        s.tracer.begin_turn(s)


def turn_ended(s: Session, action: Action, status: Status) -> None:
    if s.tracer:
        s.tracer.end_turn(action, status)


def item_arrived(s: Session, item: Item, row: int) -> None:
    if s.tracer:
        s.tracer.add_item(s, item, row)


def request_answered(s: Session, queue: Queue, model: Model, load: Load, reply: Reply) -> None:
    if s.tracer:
        s.tracer.add_request(
            s, "turn" if queue is s.responses else "compaction", model, load, reply
        )


def response_measured(s: Session, reading: Gauge, follow_up: bool, new_context: bool) -> None:
    if s.tracer:
        s.tracer.add_reading(s, reading, follow_up, new_context)


def compaction_began(s: Session, phase: Phase, reason: Reason, model: Model) -> None:
    if s.tracer:
        s.tracer.begin_compaction(s, phase, reason, model)


def item_hidden(s: Session, item: Item) -> None:
    if s.tracer:
        s.tracer.hidden.add(item.id)


def replacement_began(s: Session) -> None:
    if s.tracer:
        s.tracer.begin_replacement(s)


def compaction_installed(s: Session) -> None:
    if s.tracer:
        s.tracer.end_compaction(s)


def compaction_failed(s: Session, status: Status) -> None:
    if s.tracer:
        s.tracer.fail_compaction(s, status)
