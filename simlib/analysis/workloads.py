"""Realistic sessions, drawn from the size statistics of 119 public Codex sessions.

docs/assumptions.md credits their sources.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from simlib.formats.changes import change
from simlib.formats.scenarios import scenario
from simlib.formats.validation import refusal, validated
from simlib.model.collector import collector_paused
from simlib.model.scenario import Scenario, Workload
from simlib.model.steps import Response, Size, Step, Tool
from simlib.rules.ciphertext import reasoning_bytes

# Each row gives a size at these quantiles. The least values, and the 99.9% column, which makes each
# mean come out near the measured one, are ours; so are the pauses, which were not measured.
QUANTILES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999, 1)
SIZES = {
    "requests_per_turn": (1, 1, 1, 4, 9, 19, 81, 150, 203),
    "user_bytes": (2, 11, 42, 118, 472, 7_301, 18_243, 36_000, 44_451),
    "reasoning_tokens": (0, 0, 0, 17, 126, 437, 1_728, 6_000, 14_528),
    "text_bytes": (20, 118, 164, 222, 325, 1_259, 3_510, 8_000, 12_632),
    "call_bytes": (30, 78, 126, 167, 314, 977, 6_376, 20_000, 31_772),
    "output_bytes": (20, 105, 154, 386, 2_756, 7_711, 31_412, 40_219, 64_272),
    "pause_seconds": (5, 15, 35, 90, 240, 700, 6_000, 40_000, 80_000),
}
EXTRA_CALLS = 0.46  # 16,011 calls in the 10,938 responses that did not end a turn.
COMMENTARY_SHARE = 0.37  # Of those, the share with a message too.


class Preset(NamedTuple):
    about: str
    keys: dict[str, Any]


PRESETS = {
    "everyday-coding": Preset("Everyday coding: sizes as in the public sessions.", {}),
    "noisy-test-logs": Preset(
        "Noisy test logs: long outputs that hold more tokens than Codex estimates.",
        {"output_scale": 4.0, "output_bytes_per_token": 2.5},
    ),
    "large-pastes": Preset(
        "Large pastes: user messages twelve times as long.", {"user_scale": 12.0}
    ),
    "small-local-model": Preset(
        "A small local model: a 32k window and the local route.",
        {
            "requests": 150,
            "max_user_bytes": 8_000,
            "reasoning_scale": 0.0,
            "model": "local-32k",
            "models": [{"slug": "local-32k", "context_window": 32_768}],
            "route": "local",
            "context.tool_bytes": 4_300,
        },
    ),
}
WORKLOAD_KEYS = Workload.__struct_fields__


@collector_paused()
def workload(preset: str = "everyday-coding", **keys: Any) -> Scenario:
    """A generated session. The same arguments always give the same one.

    The keys are `seed`, `requests`, `user_scale`, `max_user_bytes`, `output_scale`,
    `output_bytes_per_token`, `reasoning_scale`, and any setting that `simlib.change` takes.
    """
    if preset not in PRESETS:
        raise refusal("", "preset", f"expected one of {', '.join(PRESETS)}")
    keys = PRESETS[preset].keys | keys
    own = {
        key: np.asarray(keys.pop(key)).tolist() for key in Workload.__struct_fields__ if key in keys
    }
    shape = validated(own, Workload, "")
    empty = change(scenario(about=PRESETS[preset].about, steps=[]), keys)
    return replace(empty, workload=shape, steps=draw_steps(shape))


def regenerated(generated: Scenario, keys: dict[str, Any]) -> Scenario:
    """A scenario that `workload` made, drawn again with some other parameters."""
    if generated.workload is None:
        raise refusal("", next(iter(keys)), "only a generated workload has this parameter")
    shape = validated(asdict(generated.workload) | keys, Workload, "")
    return replace(generated, workload=shape, steps=draw_steps(shape))


def draw(shape: Workload, measure: str, count: int, scale: float = 1.0) -> list[int]:
    """Each measure has a stream of its own, so a longer session begins as the shorter did."""
    stream = np.random.default_rng([shape.seed, list(SIZES).index(measure)])
    logarithms = np.interp(stream.random(count), QUANTILES, np.log1p(SIZES[measure]))
    sizes: list[int] = np.rint(np.expm1(logarithms) * scale).astype(int).tolist()
    return sizes


@lru_cache(maxsize=16)  # A slider asks for the same few again and again.
def draw_steps(shape: Workload) -> tuple[Step, ...]:
    count = shape.requests
    running = np.cumsum(draw(shape, "requests_per_turn", count))
    ends = [*running[running < count].tolist(), count]
    responses = draw_responses(shape, set(ends))
    typed = draw(shape, "user_bytes", len(ends), shape.user_scale)
    messages = [max(1, min(size, shape.max_user_bytes)) for size in typed]
    pauses = draw(shape, "pause_seconds", len(ends))
    return tuple(
        Step(user=size, responses=tuple(responses[start:end]), after_seconds=float(pause))
        for size, pause, start, end in zip(messages, pauses, [0, *ends], ends, strict=False)
    )


def draw_responses(shape: Workload, turn_ends: set[int]) -> list[Response]:
    count = shape.requests
    calls_stream, talk_stream = np.random.default_rng([shape.seed, len(SIZES)]).spawn(2)
    call_counts = (1 + calls_stream.poisson(EXTRA_CALLS, count)).tolist()
    talks = (talk_stream.random(count) < COMMENTARY_SHARE).tolist()
    tools = iter(draw_tools(shape, sum(call_counts)))
    thoughts = draw(shape, "reasoning_tokens", count, shape.reasoning_scale)
    responses = []
    for index, text in enumerate(draw(shape, "text_bytes", count)):
        final = index + 1 in turn_ends
        thought = thoughts[index]
        response = Response(
            reasoning=Size(reasoning_bytes(thought), thought) if thought else 0,
            text=text if final or talks[index] else None,
            tools=() if final else tuple(next(tools) for _ in range(call_counts[index])),
        )
        responses.append(response)
    return responses


def draw_tools(shape: Workload, count: int) -> list[Tool]:
    calls = draw(shape, "call_bytes", count)
    outputs = draw(shape, "output_bytes", count, shape.output_scale)
    density = shape.output_bytes_per_token
    return [
        Tool(call, Size(output, round(output / density)))
        for call, output in zip(calls, outputs, strict=True)
    ]
