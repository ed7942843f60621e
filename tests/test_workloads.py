"""Generated sessions, and sizes made from text."""

import os
from hashlib import sha1
from pathlib import Path

import numpy as np
import pytest
import tiktoken

import simlib
from simlib.analysis.workloads import PRESETS
from simlib.formats import text
from tests.support import missing

TABLE_ADDRESS = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"


@pytest.mark.parametrize("preset", PRESETS)
def test_a_seed_fixes_the_session_and_every_preset_compacts(preset):
    assert simlib.workload(preset, seed=3) == simlib.workload(preset, seed=np.int64(3))
    assert simlib.workload(preset, seed=3).steps != simlib.workload(preset, seed=4).steps
    assert simlib.simulate(simlib.workload(preset)).compactions


def test_a_longer_workload_begins_as_the_shorter_does():
    short, long = simlib.workload(requests=200), simlib.workload(requests=400)
    assert short.steps[:-1] == long.steps[: len(short.steps) - 1]
    assert sum(len(step.responses) for step in long.steps) == 400


def test_sizes_follow_the_public_statistics():
    trace = simlib.simulate(simlib.workload(requests=10_000))
    outputs = [item.original_bytes for item in trace.items if item.kind == "output"]
    assert np.median(outputs) == pytest.approx(386, rel=0.1)
    assert np.mean(outputs) == pytest.approx(2_664, rel=0.15)
    assert trace.totals.output_tokens / 10_000 == pytest.approx(404, rel=0.15)
    assert 10_000 / len(trace.turns) == pytest.approx(9, rel=0.25)


def test_text_is_measured_in_bytes_and_tokens():
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256}
    tiny = tiktoken.Encoding("tiny", pat_str=r" ?\S+|\s+", mergeable_ranks=ranks, special_tokens={})
    size = simlib.measure("abé", encoding=tiny)
    assert (size.bytes, size.tokens) == (4, 3)
    item = simlib.simulate(simlib.scenario(steps=[{"user": size}])).items[-2]
    assert (item.kind, item.estimate, item.tokens) == ("user", 1, 3)


def test_the_real_table_counts_long_texts_whole_and_survives_a_million_spaces():
    name = sha1(TABLE_ADDRESS.encode()).hexdigest()
    if not (Path(os.environ["TIKTOKEN_CACHE_DIR"]) / name).exists():
        missing("tiktoken's table is not cached")
    prose = "Compaction is a checkpoint, not a deletion. <|endoftext|>\n" * 5_000
    assert simlib.measure(prose).tokens == len(text.token_table().encode_ordinary(prose))
    assert 0 < simlib.measure(" " * 1_000_000).tokens < 20_000


def test_a_missing_table_is_one_line_and_never_an_estimate(monkeypatch):
    def offline(name):
        raise ConnectionError

    monkeypatch.setattr(tiktoken, "get_encoding", offline)
    with pytest.raises(simlib.InputError, match="TIKTOKEN_CACHE_DIR"):
        simlib.measure("hello")
