"""The recorder reproduces the stored recordings, and keeps Codex and its prompts in their place."""

import json
import shutil
import socket

import pytest
import zstandard

from tests import recorder
from tests.recorder import isolation, items, scrub, store
from tests.recorder.__main__ import main
from tests.support import ROOT, missing

RECORDINGS = ROOT / "data" / "recordings"
SMALL = "abort-first-request-local"


@pytest.fixture
def codex():
    if reason := recorder.unavailable():
        missing(reason)


@pytest.fixture
def folder(tmp_path):
    """A copy of one recording, in a data folder of its own."""
    return shutil.copytree(RECORDINGS / SMALL, tmp_path / "recordings" / SMALL)


def run(folder, *arguments):
    return main(["--data", str(folder.parents[1]), *arguments])


def read_log(folder):
    return zstandard.decompress((folder / store.LOG).read_bytes()).decode()


@pytest.mark.codex
def test_the_binary_reproduces_stored_recordings(codex):
    names = [SMALL, "input-with-calls-due-remote", "hook-prompt-remote", "resume-reset"]
    results = recorder.record([store.read(RECORDINGS / name / "scenario.json") for name in names])
    for name, result in zip(names, results, strict=True):
        assert not list(store.differences(store.read(RECORDINGS / name / "expected.json"), result))


@pytest.mark.codex
def test_what_cannot_be_played_faithfully_comes_back_with_the_reason(codex):
    small = store.read(RECORDINGS / SMALL / "scenario.json")
    steps = {
        "not in the catalog": {"user": 1, "model": "absent"},
        "plain bytes": {"user": {"bytes": 8, "tokens": 1}},
        "instant_interrupt": {"user": 1, "responses": [{"input": 5}]},
        "no way to play": {"context": 100},
    }
    results = recorder.record([small | {"steps": [step]} for step in steps.values()])
    for reason, result in zip(steps, results, strict=True):
        assert reason in result["unrecordable"]


@pytest.mark.codex
def test_the_command_lists_a_change_and_stores_it_unless_only_checking(codex, folder, capsys):
    path = folder / "expected.json"
    stale = store.read(path) | {"codex_version": "0.1.0"}
    stale["compactions"][0]["window"] = 7
    store.write(path, stale)

    assert run(folder, "--check") == 1
    assert f"{SMALL}: compactions[0].window: 7 -> 1" in capsys.readouterr().out
    assert store.read(path) == stale

    assert run(folder, "--log") == 0
    assert store.read(path)["compactions"][0]["window"] == 1
    assert f"{items.SUMMARY_OPENING} {items.PATTERN}" in read_log(folder)
    assert isolation.MEMORY_DISK not in read_log(folder)


@pytest.mark.codex
def test_an_older_binary_does_not_overwrite_a_newer_recording(codex, folder, capsys):
    newer = {"codex_version": "0.1000.0"}
    store.write(folder / "expected.json", newer)
    with pytest.raises(SystemExit, match="2"):
        run(folder)
    assert "is from Codex 0.1000.0" in capsys.readouterr().err
    assert store.read(folder / "expected.json") == newer


def test_a_missing_binary_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("CODEX_BINARY", str(tmp_path / "codex"))
    assert recorder.unavailable() == f"no Codex binary at {tmp_path / 'codex'}"


def test_codex_is_not_started_where_there_is_a_network(monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(RuntimeError, match="eth0"):
        isolation.start_codex(tmp_path / "codex", tmp_path)


def test_scrubbing_keeps_sizes_and_tags_but_no_prose():
    tools = {"type": "additional_tools", "tools": [{"name": "f", "description": 'secret "é"\n'}]}
    notice = items.assistant_message("<notice>\nA secret, café.\n</notice>")
    summary = items.assistant_message(f"{items.SUMMARY_OPENING} secret words\nsummary:abc")
    for item in (tools, notice, summary):
        assert items.size(scrub.scrub(item)) == items.size(item)
        assert "secret" not in json.dumps(scrub.scrub(item))
    assert items.payload(scrub.scrub(notice)) == f"<notice>\n{items.filler(16)}\n</notice>"


def test_stored_logs_hold_nothing_left_to_scrub():
    logs = list(RECORDINGS.glob(f"*/{store.LOG}"))
    assert logs
    for log in logs:
        lines = [json.loads(line) for line in read_log(log.parent).splitlines()]
        assert scrub.scrub(lines) == lines, log.parent.name
        assert lines[0]["payload"]["cwd"].startswith("/example/")
