"""`simlib explain` and `simlib scan`."""

import json
import os
from contextlib import nullcontext

import pytest

import simlib
from simlib.analysis.logs import scan as scanning
from simlib.analysis.logs.skim import NotRoutine
from simlib.cli import main
from simlib.formats.config import read_config
from tests.logs import LOGGED, OPAQUE, LogWriter, image, message, png, recorded, routine


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def explain(home):
    def under(log, config=""):
        (home / "config.toml").write_text(config)
        return simlib.explain(log.save(home / "sessions"))

    return under


def rows_of(explanation, index=0):
    return dict(explanation.rows(explanation.accounts[index]))


def test_the_sum_stands_beside_the_meter(explain):
    log = LogWriter().turn().reason("e" * 107_534).answer(30_000).turn().step(215_000, 39_996)
    rows = rows_of(explain(log.compact().answer(9_000)))
    sum_ = "215,100 reported + 10,000 pending + 20,000 earlier reasoning = 245,100"
    assert rows["Why"] == f"context_limit: {sum_} ≥ the limit of 244,800 [inferred]"
    assert rows["Meter"].startswith("18% left") and "30,000" in rows["Meter"]


def test_a_reset_names_the_cap_or_the_models_own_call():
    explanation = simlib.explain(*recorded("stock-budget-notices"))
    assert "≥ the cap of 258,400" in rows_of(explanation, 0)["Why"]
    assert "called new_context" in rows_of(explanation, 1)["Why"]


def test_what_filled_the_window_survived_and_left_the_cache(explain):
    account = explain(routine()).accounts[0]
    assert account.filled == {"output": 300, "user": 100, "call": 84}
    assert account.survived == {"user": 100}
    assert (account.cached_before, account.uncached_tokens) == (90_000, 5_000)


def test_a_forgotten_call_counts_once_and_a_poll_never(explain):
    log = LogWriter().turn().step(1_000, arguments="cat a").call("{}", "wait").count(244_900)
    log.output("").compact().step(9_000, 3_996, "cat a").step(9_100, 3_996, "cat a")
    log.step(9_200, 3_996, "cat b").call("{}", "wait").count(9_300).output("done")
    account = explain(log).accounts[0]
    assert (account.repeated_calls, account.refetched_tokens) == ({"shell": 1}, 1_000)


@pytest.mark.parametrize(
    ("ran_at", "config", "says"),
    [
        (244_800, "model_auto_compact_token_limit = 50000", "default of 244,800 fits"),
        (150_000, "", "went on at 100,200 and compacted at 150,000"),
        (244_800, "model_context_window = 100000", "usable window of 258,400"),
        (244_800, "features.token_budget = true", "ran on the remote route"),
        (244_800, "model_post_turn_compact_threshold_percent = 1", "0 is used"),
    ],
)
def test_the_log_is_trusted_over_todays_config(explain, ran_at, config, says):
    trace = explain(routine(limit=ran_at), config).trace
    assert (trace.compactions[0].reason, trace.compactions[0].limit) == ("context_limit", ran_at)
    assert says in trace.notes[-1]


def test_a_compaction_that_no_limit_fits_is_unexplained(explain):
    log = LogWriter().turn().step(60_000).compact().step(100_000).step(200_000).step(244_800)
    explanation = explain(log.compact().answer(9_000))
    assert [c.reason for c in explanation.trace.compactions] == ["unexplained", "context_limit"]
    assert "184,600 short" in rows_of(explanation)["Why"]


@pytest.mark.parametrize(("given", "reason"), [(245_000, "context_limit"), (90, "user_requested")])
def test_where_turns_are_unmarked_the_doubt_is_stated(explain, given, reason):
    log = LogWriter("0.90.0").prompt().item(message("assistant", "a")).count(given).compact()
    explanation = explain(log.prompt().answer(9_000))
    assert explanation.trace.compactions[0].reason == reason
    assert "look alike" in rows_of(explanation)["In doubt"]


def test_a_restart_that_counts_history_twice_is_inferred(explain):
    prompt, summary = message("user", "u" * 60_000), message("user", "Another language model")
    log = LogWriter().turn("u" * 60_000).answer(15_000).start()
    log.compact(prompt, summary, recount=20_000).event("task_complete").start().compact()
    explanation = explain(log.prompt().answer(900), "model_auto_compact_token_limit = 30000")
    assert explanation.trace.compactions[1].active_tokens == 35_006
    assert "restarted" in rows_of(explanation, 1)["In doubt"]
    assert any(step.resume for step in simlib.import_log(explanation.path).steps)


@pytest.mark.parametrize(
    ("name", "troubles"),
    [
        ("report-loop-in-a-tiny-window", ["compaction loop"]),
        ("report-reset-loses-the-task", ["reset lost the task"]),
        ("report-little-room-after-compaction", ["images or pastes hold the floor up"]),
        (
            "report-server-window-below-catalog",
            ["stuck thread", "server window below the catalog's"],
        ),
        ("report-compacts-with-room-on-the-meter", []),
        ("stock-default-model-remote", []),
    ],
)
def test_troubles_are_named(name, troubles):
    assert [trouble.name for trouble in simlib.explain(*recorded(name)).troubles] == troubles


def test_images_that_hold_the_floor_up_are_counted(explain):
    pictures = message("user", "see", *[image(png(2_048, 2_048))] * 10)
    log = LogWriter().start().item(pictures).step(245_000).compact(pictures, OPAQUE)
    assert "10 images kept 40,961 tokens" in explain(log).troubles[0].evidence


def test_the_command_explains_the_last_written_log(home, capsys):
    newer, older = (routine(number).save(home / "sessions" / "2026") for number in (1, 100))
    os.utime(older, (1, 1))
    main(["explain", "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert (printed["path"], printed["requests"]) == (str(newer), 4)
    wanted = {"line": 14, "window": 1, "phase": "mid_turn", "active_tokens": 244_800}
    assert wanted.items() <= printed["compactions"][0].items()


def test_text_shows_only_on_request_and_stays_text(home, capsys):
    log = LogWriter(model="<b>\x1b[2J").turn("secret " * 99).step(245_000, arguments="secret")
    path = str(log.compact().answer(900).save(home))
    for arguments in (["explain", path], ["explain", "--json", path], ["import", path], ["scan"]):
        main(arguments)
        printed = capsys.readouterr().out
        assert "secret" not in printed and "\x1b" not in printed
    assert "<b>" not in simlib.explain(path)._repr_html_()
    main(["explain", "--text", path])
    assert "“secret secret" in capsys.readouterr().out


@pytest.mark.parametrize("arguments", [["explain"], ["explain", "none.jsonl"], ["scan", "nowhere"]])
def test_nothing_to_read_is_one_line(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("parallel_bytes", [0, 10**12])
def test_a_scan_counts_each_request_once(home, monkeypatch, parallel_bytes):
    monkeypatch.setattr(scanning, "PARALLEL_BYTES", parallel_bytes)
    parent = routine()
    fork = LogWriter(number=50, forked_from_id=parent.id)
    fork.lines += parent.lines
    fork.turn().answer(12_000).start().compact().event("task_complete").save(home / "sessions")
    parent.save(home / "sessions")
    parent.save(home / "archived_sessions")
    (home / "sessions" / "rollout-empty.jsonl").touch()
    seen = []
    monkeypatch.setattr(
        scanning,
        "progress_bar",
        lambda label, total, wanted: nullcontext(lambda amount: seen.append(amount / total)),
    )
    result = simlib.scan()
    assert result.totals == {
        "files": 2,
        "requests": 5,
        "input_tokens": 375_600,
        "cached_input_tokens": 103_000,
        "output_tokens": 500,
        "compactions": 2,
    }
    assert result.reasons == {"context_limit": 1, "user_requested": 1}
    assert (len(result.unreadable), sum(seen)) == (1, pytest.approx(1))


def test_a_troubled_session_is_most_worth_a_look(home, capsys):
    routine().save(home / "sessions")
    error = {"codex_error_info": "context_window_exceeded"}
    stuck = LogWriter(number=9).turn().step(240_000).event("task_complete", error=error)
    path = stuck.save(home / "sessions")
    main(["scan"])
    assert capsys.readouterr().out.split("LOG:\n")[1].split()[0] == str(path)


def test_a_skim_agrees_with_a_full_reading_or_gives_up(home):
    skimmed = 0
    for log, config in [(routine().save(home), None), *map(recorded, LOGGED)]:
        reader = scanning.Reader(read_config(config).scenario, [])
        try:
            quick = reader.skimmed(log)
        except NotRoutine:
            continue
        assert quick == reader.read_in_full(log)
        skimmed += quick.compactions > 0
    assert skimmed >= 3
