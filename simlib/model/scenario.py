"""A scenario: a script, and the Codex and the server that it runs against."""

from typing import Annotated, Literal

from msgspec import Meta, field

from simlib.model.catalog import UNKNOWN_MODEL, CatalogEntry, Price, find_model
from simlib.model.config import Config
from simlib.model.display import html_facts
from simlib.model.fields import MAX_REQUESTS, Bytes, Name, Record, Seconds, Tokens, Window
from simlib.model.steps import CompactionResponse, Size, Step

FORMAT_VERSION = 1


class Provider(Record, frozen=True):
    remote_compaction: bool = True
    stream_max_retries: Tokens = 5


class Context(Record, frozen=True):
    """The defaults are those measured on a stock install, rounded."""

    bytes: Bytes | Size = 4_000
    tool_bytes: Bytes = 18_000


class Server(Record, frozen=True):
    """The stand-in for OpenAI's side. All of it is assumed; docs/assumptions.md has the sources."""

    bytes_per_token: Annotated[float, Meta(ge=0.25, le=1000)] = 4.0
    overhead_tokens: Bytes = 0
    image_tokens: Annotated[int, Meta(ge=0, le=100_000)] = 1_844
    reasoning_included: bool = True
    summary_bytes: Bytes = 4_000
    call_id_bytes: Annotated[int, Meta(ge=0, le=10_000)] = 29
    cache_seconds: Seconds = 300.0
    windows: dict[Name, Window] = field(default_factory=dict)
    compactions: tuple[CompactionResponse, ...] = ()


class Hooks(Record, frozen=True):
    pre_compact: Literal["continue", "stop"] | None = None
    post_compact: Literal["continue", "stop"] | None = None


class Assume(Record, frozen=True):
    """What-ifs about the agent's own behaviour. By default the script runs as written."""

    tool_output_percent: Annotated[int, Meta(ge=0, le=100_000)] = 100
    reread_tokens: Annotated[int, Meta(ge=0, le=10_000_000)] = 0


Scale = Annotated[float, Meta(ge=0, le=1000)]


class Workload(Record, frozen=True):
    """The parameters that a generated script was drawn with, kept so that a sweep can vary them."""

    seed: Annotated[int, Meta(ge=0)] = 0
    requests: Annotated[int, Meta(ge=1, le=MAX_REQUESTS)] = 500
    user_scale: Scale = 1.0
    max_user_bytes: Bytes = 80_000
    output_scale: Scale = 1.0
    output_bytes_per_token: Annotated[float, Meta(ge=0.25, le=1000)] = 3.67  # 1.09 × bytes / 4.
    reasoning_scale: Scale = 1.0


class Scenario(Record, frozen=True, kw_only=True):
    """Make one with `simlib.load`, `simlib.scenario` or `simlib.workload`.

    They check it, and fill in the bundled `models` and `prices`.
    """

    version: int = FORMAT_VERSION
    about: str = ""
    config: Config = Config()
    provider: Provider = Provider()
    context: Context = Context()
    server: Server = Server()
    hooks: Hooks = Hooks()
    assume: Assume = Assume()
    models: tuple[CatalogEntry, ...] = ()
    prices: dict[Name, Price] = field(default_factory=dict)
    workload: Workload | None = None
    steps: tuple[Step, ...]

    @property
    def first_model(self) -> str:
        return self.config.model or self.models[0].slug

    @property
    def model_names(self) -> list[str]:
        """Every model that the session uses, the configured one first."""
        switches = (step.model for step in self.steps if step.model)
        return list(dict.fromkeys((self.first_model, *switches)))

    @property
    def caveats(self) -> tuple[str, ...]:
        """Where a simulation of this scenario may not be what its author expects."""
        unknown = [n for n in self.model_names if find_model(self.models, n) is UNKNOWN_MODEL]
        caveats = [
            f"{name} is not in the catalog, so Codex assumes a window of "
            f"{UNKNOWN_MODEL.context_window:,} tokens, which model_context_window can only lower."
            for name in unknown
        ]
        if self.config.features.async_compaction:
            caveats.append("Background (async) compaction is on, but it is not modelled here.")
        return tuple(caveats)

    def __repr__(self) -> str:
        models = ", ".join(self.model_names) if self.models else "no catalog"
        return f"<Scenario: {len(self.steps):,} steps on {models}>"

    def _repr_html_(self) -> str:
        responses = sum(response.repeat for step in self.steps for response in step.responses)
        facts = {"about": self.about, "steps": len(self.steps), "scripted responses": responses}
        return html_facts(facts | {"models": ", ".join(self.model_names), "config": self.config})
