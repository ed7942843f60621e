"""The door of the engine, for steps: a scenario's script becomes flat tables of numbers."""

from collections.abc import Sequence

from simlib.engine.script import FIRST_SCRIPTED_REPLY, NOTHING, Action, Cue, Reply, Script
from simlib.model.item import Item
from simlib.model.scenario import Server
from simlib.model.steps import (
    DEFAULT_ANSWER_BYTES,
    DEFAULT_CALL_BYTES,
    CompactionResponse,
    Response,
    Size,
    Step,
    Usage,
)
from simlib.model.vocabulary import UNSET, Error, Kind, Mail
from simlib.rules.estimates import NAMESPACE_BYTES, new_item, server_tokens
from simlib.rules.notices import NEW_CONTEXT_CALL_BYTES, NEW_CONTEXT_OUTPUT_BYTES

Origin = int | Size
"""The size in the scenario that an item was made from."""

CONTEXT_ROW = -2  # The scenario's own initial context, which is not in the script's table.


def sized_item(kind: Kind, size: Origin, server: Server) -> Item:
    extra = NAMESPACE_BYTES if kind is Kind.CALL else server.call_id_bytes * (kind is Kind.OUTPUT)
    if isinstance(size, int):
        return new_item(kind, size, extra, server.bytes_per_token)
    item = new_item(kind, size.bytes, extra, server.bytes_per_token)
    if size.tokens is None:
        return item
    density = size.bytes / size.tokens if size.bytes and size.tokens else server.bytes_per_token
    return item._replace(tokens=size.tokens, bytes_per_token=density)


class ScriptWriter:
    """Lowers a scenario's steps into `script`, and remembers each item's origin for the trace."""

    def __init__(self, steps: Sequence[Step], server: Server, model_names: Sequence[str]) -> None:
        self.server = server
        self.model_numbers = {name: number for number, name in enumerate(model_names)}
        self.script = Script([], [], [])
        self.origins: list[Origin] = []
        self.add_replies((Response(), Response(error="context_length_exceeded")))
        for step in steps:
            self.script.cues.append(self.cue(step))

    def add_item(self, kind: Kind, size: Origin | None) -> int:
        if size is None:
            return NOTHING
        row = len(self.origins)
        self.script.items.append(Item._make((row, *sized_item(kind, size, self.server)[1:])))
        self.origins.append(size)
        return row

    def cue(self, step: Step) -> Cue:
        action, row = self.action(step)
        first_reply = len(self.script.replies)
        self.add_replies(step.responses)
        return Cue(
            action=action,
            item=row,
            images=step.images,
            model=self.model_numbers[step.model] if step.model else NOTHING,
            first_reply=first_reply,
            end_reply=len(self.script.replies),
            responses=sum(response.repeat for response in step.responses),
            after_seconds=step.after_seconds,
        )

    def action(self, step: Step) -> tuple[Action, int]:
        if step.user is not None:
            return Action.USER, self.add_item(Kind.USER, step.user)
        if step.context is not None:
            return Action.CONTEXT, self.add_item(Kind.CONTEXT, step.context)
        if step.developer is not None:
            return Action.INJECT, self.add_item(Kind.DEVELOPER, step.developer)
        if step.agent is not None:
            row, items = self.add_item(Kind.AGENT, step.agent), self.script.items
            items[row] = items[row]._replace(mail=Mail[step.type.upper()], unseen=True)
            return Action.INJECT, row
        return Action.COMPACT if step.compact else Action.RESUME, NOTHING

    def add_replies(self, responses: Sequence[Response]) -> None:
        self.script.replies.extend(self.reply(r) for r in responses if r.repeat)

    def reply(self, response: Response) -> Reply:
        first_item, first_output = self.add_response_items(response)
        end_item = len(self.origins)
        produced = sum(item.tokens for item in self.script.items[first_item:first_output])
        return Reply(
            first_item,
            first_output,
            end_item,
            response.repeat,
            *pinned_usage(response.usage, produced),
            response.extra_tokens,
            self.add_item(Kind.HOOK, response.hook_prompt),
            self.add_item(Kind.USER, response.input),
            0,
            0,
            response.after_seconds,
            error_of(response),
            response.usage is not False,
            response.new_context,
        )

    def add_response_items(self, response: Response) -> tuple[int, int]:
        pairs = [
            (DEFAULT_CALL_BYTES, tool) if isinstance(tool, int) else (tool.call, tool.output_size)
            for tool in response.tools
        ]
        if response.new_context:
            pairs.append((NEW_CONTEXT_CALL_BYTES, NEW_CONTEXT_OUTPUT_BYTES))
        text = DEFAULT_ANSWER_BYTES if response.text is None and not pairs else response.text
        first_item = len(self.origins)
        self.add_item(Kind.REASONING, response.reasoning or None)
        self.add_item(Kind.ASSISTANT, text or None)
        for call, _ in pairs:
            self.add_item(Kind.CALL, call)
        first_output = len(self.origins)
        for _, output in pairs:
            self.add_item(Kind.OUTPUT, output)
        return first_item, first_output


def lower_summaries(server: Server) -> list[Reply]:
    """The server's answers to compaction requests."""
    stock = (CompactionResponse(), CompactionResponse(error="context_length_exceeded"))
    assert len(stock) == FIRST_SCRIPTED_REPLY
    return [summary_reply(r, server) for r in (*stock, *server.compactions) if r.repeat]


def summary_reply(response: CompactionResponse, server: Server) -> Reply:
    size = server.summary_bytes if response.summary_bytes is None else response.summary_bytes
    produced = response.items * server_tokens(size, server.bytes_per_token)
    output_tokens, pinned_input, pinned_total = pinned_usage(response.usage, produced)
    return Reply(
        first_item=0,
        first_output=0,
        end_item=0,
        repeat=response.repeat,
        output_tokens=output_tokens,
        pinned_input_tokens=pinned_input,
        pinned_total_tokens=pinned_total,
        extra_tokens=0,
        hook_prompt=NOTHING,
        user_input=NOTHING,
        summary_bytes=size,
        summaries=response.items,
        after_seconds=0.0,
        error=error_of(response),
        has_usage=response.usage is not False,
        new_context=False,
    )


def pinned_usage(usage: bool | Usage, produced: int) -> tuple[int, int, int]:
    """Output tokens, then the input and the total that the script pins, if it does."""
    if isinstance(usage, bool):
        return produced, UNSET, UNSET
    output = produced if usage.output_tokens is None else usage.output_tokens
    total = UNSET if usage.total_tokens is None else usage.total_tokens
    if usage.input_tokens is not None:
        return output, usage.input_tokens, total
    return output, UNSET if total == UNSET else total - output, total


def error_of(response: Response | CompactionResponse) -> Error:
    if response.abort:
        return Error.ABORTED
    return Error[response.error.upper()] if response.error else Error.NONE
