"""Common beliefs about compaction, each set beside what a recording of the real Codex shows."""

from collections.abc import Callable
from typing import Any, NamedTuple

from simlib.formats.files import read_json, shipped
from simlib.model.display import Table

Recorded = dict[str, list[dict[str, Any]]]


class Belief(NamedTuple):
    belief: str
    codex: str
    recording: str
    source: str  # The file of Codex, under codex-rs/core/src, that decides it.


def counts(recorded: Recorded) -> list[int]:
    """Codex's count after each response, up to the first compaction."""
    kinds = [request["kind"] for request in recorded["requests"]]
    return [r["active_tokens"] for r in recorded["requests"][: kinds.index("compaction")]]


def kinds_kept(recorded: Recorded) -> set[str]:
    return {kind for kind, _ in recorded["compactions"][0]["replacement"]}


EVIDENCE: dict[Belief, Callable[[Recorded], bool]] = {
    Belief(
        "A limit is always clamped to 90% of the window.",
        "Only in total scope. In body_after_prefix, only the 95% cap bounds it.",
        "body-scope-not-clamped",
        "session/context_window.rs",
    ): lambda r: counts(r)[-2] - r["requests"][0]["input_tokens"] > 0.9 * 20_000,
    Belief(
        "The prefix is the instructions and the tools.",
        "It is the window's whole first request, your message included.",
        "body-scope-big-first-message",
        "state/auto_compact_window.rs",
    ): lambda r: counts(r)[-2] < r["requests"][0]["input_tokens"] + 6_000 <= counts(r)[-1],
    Belief(
        "The well-known prompt asks the model for a summary.",
        "The default route is remote, so that prompt is usually never sent.",
        "stock-minimal",
        "session/turn.rs",
    ): lambda r: "opaque" in kinds_kept(r) and "summary" not in kinds_kept(r),
    Belief(
        "A compaction that overflows drops old items and retries.",
        "Only on the local route. The remote one fails.",
        "overflow-remote-overflow-injected",
        "compact_remote_v2_attempt.rs",
    ): lambda r: r["turns"][0]["status"] == "failed" and r["compactions"][0]["dropped"] == 0,
    Belief(
        "What the retries drop is lost.",
        "It leaves only the request. Your messages among it are still retained.",
        "overflow-natural-overflow-local",
        "compact.rs",
    ): lambda r: r["compactions"][0]["dropped"] > 2 and "user" in kinds_kept(r),
    Belief(
        "A request that overflows triggers a compaction.",
        "It does not, and the thread can stay stuck.",
        "overflow-stuck-272k-remote",
        "session/turn.rs",
    ): lambda r: not r["compactions"] and r["turns"][-1]["status"] == "failed",
}
"""The test that each recording must pass for its row to stand."""


def beliefs() -> Table[Belief]:
    for belief, shows in EVIDENCE.items():
        if not shows(
            read_json(shipped("data") / "recordings" / belief.recording / "expected.json")
        ):
            raise AssertionError(f"{belief.recording} no longer shows this: {belief.codex}")
    return Table(EVIDENCE)
