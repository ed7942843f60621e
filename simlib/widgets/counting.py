"""Panels on counting tokens."""

from base64 import b64encode
from hashlib import sha256
from inspect import getsource
from typing import Any

from simlib.analysis.geometry import geometry
from simlib.analysis.sentences import compaction_sentence, counted
from simlib.analysis.workloads import workload
from simlib.engine.simulate import simulate
from simlib.figures import counting as figures
from simlib.formats.changes import change
from simlib.formats.scenarios import scenario
from simlib.formats.text import measure, token_table
from simlib.formats.toml_lines import config_lines
from simlib.model.errors import InputError
from simlib.rules import limits
from simlib.rules.estimates import tokens_in
from simlib.widgets.controls import fraction, slider, text_box
from simlib.widgets.panel import Panel, View

TURNS = 8


def what_fills() -> Panel:
    """A generated session by kind of item, under a limit on each tool output."""
    session = workload(requests=300)
    entered, truncated = figures.arrivals(simulate(session))
    end = round(1.05 * (entered["tool output"] + truncated))

    def view(tool_output_token_limit: int) -> View:
        changed = change(session, tool_output_token_limit=tool_output_token_limit)
        trace = simulate(changed)
        entered, truncated = figures.arrivals(trace)
        chat = entered["user"] + entered["assistant"]
        sentence = (
            f"Tool output is {entered['tool output'] / entered.total():.0%} of what entered "
            "history, "
            f"and chat {chat / entered.total():.0%}. Truncation kept out {truncated:,} tokens; the "
            f"session has {counted(len(trace.compactions), 'compaction')}."
        )
        return View(figures.what_fills.spec(trace, end), sentence, config=config_lines(changed))

    return Panel(view, {"tool_output_token_limit": slider("output limit", 4_000, 250, 12_000, 250)})


def three_counts() -> Panel:
    """The meter's, Codex's and the server's count of one session."""

    def view(reasoning: int, bytes_per_token: float, outputs: int) -> View:
        size = 36_000
        output = {"bytes": size, "tokens": round(size / bytes_per_token)}
        step = {"tools": [output] * outputs, "reasoning": reasoning, "repeat": 4}
        turns = [{"user": 800, "responses": [step, {}]}] * TURNS
        session = scenario(
            config={"model": "gpt-5.5"}, server={"reasoning_included": False}, steps=turns
        )
        trace = simulate(session)
        last, then = figures.readings(trace)[-1]
        if then.accepted:
            sentence = compaction_sentence(trace.compactions[0])
        else:
            sentence = (
                f"Refused: Codex counted {last.active_tokens:,} and the meter showed {last.meter}% "
                f"left, but the server counted {then.input_tokens:,}."
            )
        window = geometry(session).window
        return View(figures.three_counts.spec(trace, 42, 340_000, window), sentence)

    controls = {
        "reasoning": slider("reasoning", 12_000, 0, 24_000, 1_000),
        "bytes_per_token": fraction("bytes a token", 4.0, 1.5, 4.0, 0.1),
        "outputs": slider("parallel calls", 1, 1, 3),
    }
    presets: dict[str, dict[str, Any]] = {
        "earlier reasoning": {},
        "they nearly agree": {"reasoning": 0},
        "log-like output": {"reasoning": 0, "bytes_per_token": 1.9, "outputs": 3},
    }
    return Panel(view, controls, presets)


def samples() -> dict[str, str]:
    digests = [sha256(bytes([number])) for number in range(40)]
    log = (
        f"2027-01-02T09:{n:02}:17.{n * 37 % 1000:03}Z worker-{n % 7} {d.hexdigest()[:12]} 200 "
        f"{n * 13}ms"
        for n, d in enumerate(digests)
    )
    return {
        "a log": "\n".join(log),
        "prose": "The window fills with whatever the tools print, and the conversation is only a "
        "thin layer on top. When it is nearly full, the program asks for a summary and starts "
        "again.",
        "Python": getsource(limits),
        "base64": b64encode(b"".join(digest.digest() for digest in digests)).decode(),
    }


def two_counts() -> Panel:
    """Paste any text to compare tiktoken with bytes / 4. It goes nowhere."""
    try:
        table, trouble = token_table(), ""
    except InputError as error:
        table, trouble = None, str(error)

    def view(text: str) -> View:
        size = len(text.encode(errors="replace"))
        tokens = measure(text, encoding=table).tokens if table else None
        sentence = f"{size:,} bytes, which Codex takes for {tokens_in(size):,} tokens. {trouble}"
        if tokens:
            sentence += f"tiktoken counts {tokens:,}, or {size / tokens:.1f} bytes a token."
        return View(figures.two_counts.spec(size, tokens), sentence)

    presets = {name: {"text": text} for name, text in samples().items()}
    return Panel(view, {"text": text_box("text", presets["a log"]["text"])}, presets)
