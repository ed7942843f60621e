"""`read_log`, on logs that the real Codex wrote and on the shapes of other versions."""

import json
import random
import struct
import tracemalloc

import pytest
import zstandard

import simlib
from simlib.analysis.composition import composition
from simlib.formats.logs import files
from simlib.formats.logs.files import is_log
from simlib.rules.ciphertext import reasoning_bytes
from tests.logs import LOGGED, OPAQUE, LogWriter, image, message, png, recorded, routine
from tests.recordings import RECORDINGS, expected_of


@pytest.fixture(autouse=True)
def no_user_config(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))


@pytest.fixture
def read(tmp_path):
    return lambda log: simlib.read_log(log.save(tmp_path))


@pytest.mark.parametrize("name", LOGGED)
def test_a_recorded_log_gives_what_codex_itself_traced(name):
    trace, expected = simlib.read_log(*recorded(name)), expected_of(name)
    for ours, theirs in zip(trace.compactions, expected["compactions"], strict=True):
        keys = ("route", "phase", "reason", "window", "model", "recount")
        assert [getattr(ours, key) for key in keys] == [theirs.get(key) for key in keys]
        assert [list(piece) for piece in ours.replacement] == theirs["replacement"]
    counts = [each.active_tokens for each in trace.requests if each.active_tokens is not None]
    assert counts == [r["active_tokens"] for r in expected["requests"] if "active_tokens" in r]
    assert [turn.status for turn in trace.turns] == [turn["status"] for turn in expected["turns"]]


@pytest.mark.parametrize("name", LOGGED)
def test_a_logs_trace_holds_together(name):
    trace = simlib.read_log(*recorded(name))
    assert [item.id for item in trace.items] == list(range(len(trace.items)))
    assert {entry.id for entry in trace.history} >= {i.id for i in trace.items if i.fate == "live"}
    for request, total in zip(trace.requests, sum(composition(trace).values()), strict=True):
        assert request.input_tokens in (None, total)


@pytest.mark.parametrize(
    "name", ["random-0001-small-remote", "long-0900-stock-remote", "post-turn-local"]
)
def test_items_meet_the_same_fates_as_in_the_simulation(name):
    def kept(trace):
        fates = (fate for fate in trace.fates if fate.fate in ("kept", "cut"))
        return [(fate.window, fate.kind, fate.fate, fate.kept_bytes) for fate in fates]

    simulated = simlib.simulate(simlib.example(name))
    assert kept(simlib.read_log(*recorded(name))) == kept(simulated) != []


def test_the_remote_compaction_request_is_billed():
    name = "stock-default-model-remote"
    totals, requests = simlib.read_log(*recorded(name)).totals, expected_of(name)["requests"]
    assert any(request["kind"] == "compaction" for request in requests)
    assert totals.requests == len(requests)
    assert totals.input_tokens == sum(request["input_tokens"] for request in requests)


def test_repeats_and_recounts_are_no_requests(read):
    log = LogWriter().turn().event("token_count", info=None).call().count(1_000).again()
    trace = read(log.output("o").compact().again().answer(500))
    assert (trace.totals.requests, trace.totals.input_tokens) == (2, 1_500)
    assert trace.compactions[0].recount == 5_000


def test_two_requests_with_equal_usage_both_count(read):
    assert read(LogWriter().turn().step(1_000).step(1_000)).totals.requests == 2


@pytest.mark.parametrize("order", ["uio", "iuo", "iou"])
def test_usage_may_come_before_between_or_after_a_steps_items(read, order):
    log = LogWriter().prompt() if order == "uio" else LogWriter().turn()
    for given in (1_000, 2_000):
        parts = {
            "i": log.call,
            "u": lambda n=given: log.count(n),
            "o": lambda: log.output("o" * 396),
        }
        for letter in order:
            parts[letter]()
    assert [request.active_tokens for request in read(log).requests] == [1_200, 2_200]


def test_before_0_156_an_item_costs_its_whole_json(read):
    def pending(version):
        return read(LogWriter(version).turn().step(1_000)).requests[0].pending_tokens

    envelope = len('{"type":"function_call_output","call_id":"c001","output":""}')
    assert (pending("0.155.1"), pending("0.156.0")) == ((396 + envelope + 3) // 4, 100)


@pytest.mark.parametrize("stripped", [None, "REDACTED"])
def test_stripped_reasoning_is_sized_from_its_tokens(read, stripped):
    def session(ciphertext):
        log = LogWriter().turn().reason(ciphertext).answer(1_000, output=600, reasoning=500)
        return read(log.turn().step(2_000))

    intact, assumed = session("e" * reasoning_bytes(500)), session(stripped)
    assert assumed.requests[1].earlier_reasoning_tokens == 581
    assert intact.requests[1].earlier_reasoning_tokens == 581
    assert any("stripped" in note for note in assumed.notes) and not intact.notes


def test_a_compaction_without_its_opaque_item_is_remote_if_it_kept_a_prompt(read):
    def route(*kept):
        return read(LogWriter().turn().step(250_000).compact(*kept)).compactions[0].route

    assert route(message("user", "u" * 400)) == "remote"
    assert route(message("user", "<environment_context></environment_context>")) == "token_budget"


def test_a_forks_copies_are_not_its_own(read):
    parent = routine()
    fork = LogWriter(number=50, forked_from_id=parent.id)
    fork.lines += parent.lines
    trace = read(fork.turn().answer(12_000))
    assert (trace.totals.requests, trace.totals.input_tokens) == (1, 12_000)
    assert [each.inherited for each in trace.compactions] == [True]
    assert trace.totals.compactions == 0


def test_without_turn_ids_a_forks_copies_end_at_the_first_pause(read):
    fork = LogWriter("0.90.0", forked_from_id="parent").prompt().answer(1_000)
    assert read(fork.wait(30).prompt().answer(2_000)).totals.input_tokens == 2_000


def test_a_sub_agents_inherited_records_are_told_by_their_ordinal(read):
    log = LogWriter(subagent_history_start_ordinal=7).turn().answer(1_000).turn().answer(2_000)
    log.lines = [json.dumps(json.loads(line) | {"ordinal": n}) for n, line in enumerate(log.lines)]
    assert read(log).totals.input_tokens == 2_000


def test_a_fork_that_refers_to_its_parent_reads_it_up_to_the_fork(tmp_path):
    parent = LogWriter().turn().answer(244_900)
    base = {"thread_id": parent.id, "end_byte_offset": len(parent.text())}
    fork = LogWriter(number=50, history_base=base).start().compact().prompt().answer(9_000)
    path = fork.save(tmp_path / "sessions" / "2")
    assert "was not found" in " ".join(simlib.read_log(path).notes)
    parent.turn().answer(1_000).save(tmp_path / "sessions" / "1")
    trace = simlib.read_log(path)
    assert (trace.compactions[0].active_tokens, trace.totals.input_tokens) == (245_000, 9_000)


def test_a_log_that_names_itself_as_its_parent_is_read_once(read):
    assert read(routine(history_base={"thread_id": LogWriter().id})).totals.requests == 4


def test_a_rollback_removes_whole_turns_but_not_their_cost(read):
    log = LogWriter().turn("first").answer(1_000).turn("second").step(2_000).answer(3_000)
    trace = read(log.event("thread_rolled_back", num_turns=1).turn("third!!").answer(1_200))
    assert [item.bytes for item in trace.history if item.kind == "user"] == [5, 7]
    assert [item.fate for item in trace.items if item.kind == "call"] == ["discarded"]
    assert trace.totals.requests == 4


def test_the_oldest_format_has_no_envelope_and_no_usage(tmp_path):
    header = {"id": "a", "timestamp": "2025-08-01T00:00:00Z", "instructions": None}
    lines = [header, {"record_type": "state"}, message("user", "hi"), message("assistant", "ho")]
    path = tmp_path / "rollout-old.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    trace = simlib.read_log(path)
    assert [item.kind for item in trace.items] == ["user", "assistant"]
    assert (trace.requests[0].input_tokens, trace.totals.requests) == (None, 0)


def test_an_old_compaction_is_rebuilt_from_its_summary_alone(read):
    log = LogWriter("0.50.0").prompt("u" * 100_000).step(250_000)
    log.item(message("assistant", "s" * 900)).count(251_000).add(
        "compacted", {"message": "s" * 900}
    )
    trace = read(log.answer(22_000))
    assert trace.compactions[0].replacement == (("user", 80_027), ("summary", 900))
    assert [request.kind for request in trace.requests] == ["turn", "compaction", "turn"]
    assert (trace.compactions[0].route, trace.compactions[0].phase) == ("local", "mid_turn")


def test_before_0_48_the_logged_window_is_the_whole_one(read):
    trace = read(LogWriter("0.47.0").prompt().answer(1_000, usable=272_000))
    assert (trace.requests[0].usable, trace.requests[0].limit) == (258_400, 244_800)


JPEG = b"\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\x11\x08" + struct.pack(">HH", 64, 320)


@pytest.mark.parametrize(
    ("part", "tokens"),
    [
        (image(png(1_024, 1_024)), 1_024),
        (image(png(9_000, 9_000)), 10_000),
        (image(JPEG, 10), 20),
        (image(b"garbled"), 1_844),
        (image(png(32, 32), detail="auto"), 1_844),
        ({"type": "input_image", "file_id": "f", "detail": "original"}, 10_000),
    ],
)
def test_an_image_costs_its_patches_or_the_flat_rate(read, part, tokens):
    assert read(LogWriter().turn("", part)).items[0].estimate == tokens


def test_sizes_are_utf8_bytes_and_a_long_output_is_cut(read):
    user, _, output = read(LogWriter().turn("é😀").step(1_000, 100_000)).items
    assert (user.bytes, output.original_bytes, output.bytes) == (6, 100_000, 48_028)


def test_a_message_is_cut_even_if_its_marker_leaves_it_the_same_size(read):
    half, marker = "u" * 40_000, "…6 tokens truncated…"
    log = LogWriter().turn("u" * 80_024).step(244_800)
    trace = read(log.compact(message("user", half + marker + half), OPAQUE))
    assert trace.fates[0].fate == "cut" and trace.fates[0].kept_bytes == trace.fates[0].bytes


def test_idle_time_runs_from_an_answer_to_the_next_request(read):
    log = LogWriter().turn().answer(1_000).wait(600).turn().wait(20).call().count(2_000)
    trace = read(log.wait(45).output("o").wait(5).answer(3_000))
    assert [request.after_seconds for request in trace.requests] == [None, 600, 45]


def test_an_answer_that_the_user_broke_off_is_not_billed(read):
    trace = read(LogWriter().turn().step(1_000).reason("e").event("turn_aborted"))
    assert [(each.accepted, each.error) for each in trace.requests][1] == (False, "aborted")


def test_damage_is_reported_and_whole_records_in_it_are_saved(read):
    log = routine()
    clean = read(log)
    log.lines[4] = '{"timestamp":"torn' + log.lines[4]
    log.lines += ["not json", '{"type":"news","payload":1}']
    trace = read(log)
    assert trace.totals == clean.totals
    assert f"damage in 2 lines: 5, {len(log.lines) - 1}." in trace.notes[0]


def test_a_log_that_is_still_being_written(tmp_path):
    path = LogWriter().turn().step(1_000).answer(2_000).save(tmp_path)
    path.write_text(path.read_text()[:-200])
    trace = simlib.read_log(path)
    assert (trace.totals.requests, trace.turns[0].status) == (1, "unfinished")
    assert "still be writing" in trace.notes[0]


def test_a_log_as_people_save_it(tmp_path):
    log, path = routine(), tmp_path / "copy.txt"
    clean = simlib.read_log(log.save(tmp_path))
    path.write_bytes(b"\xef\xbb\xbf" + log.text().replace("\n", "\r\n\r\n").encode())
    trace = simlib.read_log(path)
    assert (trace.totals, trace.notes, is_log(path)) == (clean.totals, clean.notes, True)
    path.write_bytes(zstandard.compress(log.text().encode()))
    assert simlib.read_log(path).compactions == clean.compactions


def test_an_overlong_line_is_skipped(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 1_000)
    trace = read(LogWriter().turn().step(1_000, 5_000).answer(2_000))
    assert (trace.totals.requests, trace.notes) == (2, ("Passed over the damage in 1 line: 7.",))


def test_memory_follows_the_longest_line(tmp_path):
    log, picture = LogWriter(), image(png(800, 600), 750_000)
    for number in range(30):
        log.turn("look", picture).answer(1_000 + number)
    path = log.compact(message("user", "look", picture), OPAQUE).save(tmp_path)
    simlib.read_log(path)  # Imports are not the log's doing.
    tracemalloc.start()
    simlib.read_log(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.stat().st_size / 5


@pytest.mark.parametrize("content", [b"", b"\0\xff" * 99, b'{"steps": []}', b"[1]\n", b'{"a":1}\n'])
def test_what_is_no_log_is_refused_by_name(tmp_path, content):
    (tmp_path / "other.jsonl").write_bytes(content)
    with pytest.raises(simlib.InputError, match=r"other\.jsonl: not a Codex log"):
        simlib.read_log(tmp_path / "other.jsonl")


def test_a_scenario_is_not_taken_for_a_log():
    assert is_log(recorded(LOGGED[0])[0])
    assert not is_log(RECORDINGS / LOGGED[0] / "scenario.json")


ODD_VALUES = [None, 0, 1, -1, 2**30, 2**70, 0.5, "", "x", True, [], {}, [{}], "\x1b[2J"]


def mutate(value, rng):
    """Replace or remove one value, somewhere inside."""
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and rng.random() < 0.85:
        mutate(value[key], rng)
    elif rng.random() < 0.3:
        del value[key]
    else:
        value[key] = json.loads(json.dumps(rng.choice(ODD_VALUES)))


def mangled(text, rng):
    records = [json.loads(line) for line in text.splitlines()]
    for _ in range(rng.randint(1, 25)):
        here, there = rng.randrange(len(records)), rng.randrange(len(records))
        if rng.random() < 0.6 and records[here]:
            mutate(records[here], rng)
        elif rng.random() < 0.5:
            records.insert(there, records.pop(here))
        else:
            records[there] = records[here]
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    return data[: rng.randrange(len(data))] if rng.random() < 0.2 else data


def survives(seed, folder):
    rng = random.Random(seed)
    name = rng.choice([name for name in LOGGED if not name.startswith(("long", "report"))])
    log, config = recorded(name)
    with zstandard.open(log, "rt", encoding="utf-8") as file:
        text = file.read() if seed % 4 else routine(version="0.90.0", forked_from_id="p").text()
    path = folder / "rollout-mangled.jsonl"
    path.write_bytes(mangled(text, rng))
    try:
        explanation = simlib.explain(path, config if seed % 3 else None, text=True)
    except simlib.InputError:
        return False
    assert "\x1b" not in repr(explanation)
    composition(explanation.trace)
    simlib.simulate(simlib.scenario(json.loads(simlib.dumps(simlib.import_log(path, config)))))
    return simlib.scan(folder).totals["files"] == 1


def test_nothing_but_input_error_comes_of_a_mangled_log(tmp_path):
    assert sum(survives(seed, tmp_path) for seed in range(100)) > 90
