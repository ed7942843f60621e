"""The script of a scenario: what the user sends and what the model answers."""

from typing import Annotated, Literal

from msgspec import Meta

from simlib.model.fields import MAX_BYTES, Bytes, Name, Record, Repeat, Seconds, Tokens

DEFAULT_ANSWER_BYTES = 400
DEFAULT_CALL_BYTES = 100

ErrorName = Literal["context_length_exceeded", "server_error", "invalid_prompt"]
Facts = tuple["Name | Fact", ...]


class Fact(Record, frozen=True):
    """Something that an item states, and the earlier fact that it overrules, if any."""

    name: Name
    supersedes: Name | None = None


class Size(Record, frozen=True):
    """A size in bytes, with the server's count where that is known."""

    bytes: Bytes
    tokens: Bytes | None = None
    facts: Facts = ()


class Tool(Record, frozen=True):
    """A call and its output. Without `output`, the last three keys give the output's size."""

    call: Bytes | Size = DEFAULT_CALL_BYTES
    output: Bytes | Size | None = None
    bytes: Bytes | None = None
    tokens: Bytes | None = None
    facts: Facts = ()

    def __post_init__(self) -> None:
        if (self.output is None) == (self.bytes is None):
            raise ValueError("a tool needs either `output` or `bytes`")
        if self.output is not None and (self.tokens is not None or self.facts):
            raise ValueError("`tokens` and `facts` belong inside `output`")

    @property
    def output_size(self) -> int | Size:
        return (
            Size(self.bytes or 0, self.tokens, self.facts) if self.output is None else self.output
        )


class Usage(Record, frozen=True):
    """Figures that the server reports in place of those that it counted."""

    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    total_tokens: Tokens | None = None

    def __post_init__(self) -> None:
        if self.total_tokens is not None and self.total_tokens < max(
            self.input_tokens or 0, self.output_tokens or 0
        ):
            raise ValueError("`total_tokens` is less than a part of it")


class Response(Record, frozen=True):
    """The model's answer to one request."""

    reasoning: Bytes | Size = 0
    text: Bytes | Size | None = None
    tools: tuple[Bytes | Tool, ...] = ()
    new_context: bool = False
    hook_prompt: Bytes | Size | None = None
    input: Bytes | Size | None = None
    usage: bool | Usage = True
    error: ErrorName | None = None
    abort: bool = False
    extra_tokens: Annotated[int, Meta(ge=-MAX_BYTES, le=MAX_BYTES)] = 0
    after_seconds: Seconds = 0.0
    repeat: Repeat = 1


class CompactionResponse(Record, frozen=True):
    """The server's answer to one compaction request."""

    summary_bytes: Bytes | None = None
    items: Annotated[int, Meta(ge=0, le=100)] = 1
    error: ErrorName | None = None
    abort: bool = False
    usage: bool | Usage = True
    repeat: Repeat = 1


class Step(Record, frozen=True):
    """One thing that the user or the client does."""

    user: Bytes | Size | None = None
    images: Annotated[int, Meta(ge=0, le=10_000)] = 0
    model: Name | None = None
    responses: tuple[Response, ...] = ()
    compact: bool = False
    resume: bool = False
    developer: Bytes | Size | None = None
    agent: Bytes | Size | None = None
    type: Literal["task", "progress", "final"] = "task"
    context: Bytes | Size | None = None
    after_seconds: Seconds = 0.0

    def __post_init__(self) -> None:
        sizes = (self.user, self.developer, self.agent, self.context)
        if sum(size is not None for size in sizes) + self.compact + self.resume != 1:
            raise ValueError(
                "a step needs exactly one of user, compact, resume, developer, agent, context"
            )
        if self.user is None and (self.images or self.model or self.responses):
            raise ValueError("`images`, `model` and `responses` belong to a `user` step")
        if self.agent is None and self.type != "task":
            raise ValueError("`type` belongs to an `agent` step")


def bytes_of(size: int | Size) -> int:
    return size.bytes if isinstance(size, Size) else size
