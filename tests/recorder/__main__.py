"""Re-record data/ with a Codex binary, and list what changed."""

import argparse
import collections
import sys
from pathlib import Path

from . import find_binary, store, unavailable
from .pool import run_jobs
from .scenario import ROOT


def parse_arguments(arguments):
    parser = argparse.ArgumentParser(prog="python -m tests.recorder", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="recordings (default: all, and models.json)")
    add("--codex", metavar="PATH", help="default: $CODEX_BINARY, else the installed package's")
    add("--log", action="store_true", help="write a fresh log, even where there is none yet")
    add("--check", action="store_true", help="write nothing; exit with 1 if anything differs")
    add("--data", type=Path, default=ROOT / "data", metavar="DIR", help="default: data/")
    return parser.parse_args(arguments)


def refuse(reason):
    print(reason, file=sys.stderr)
    raise SystemExit(2)


def read_scenario(folder):
    path = folder / "scenario.json"
    try:
        scenario = store.read(path)
    except ValueError as error:
        refuse(f"{path}: {error}")
    if "steps" not in scenario:
        refuse(f"{path}: no such file, or no steps in it")
    return scenario


def require_no_downgrade(paths, version):
    for path in paths:
        if store.is_newer(stored := store.read(path), version):
            refuse(
                f"{path} is from Codex {stored['codex_version']}, and this is {version}: "
                "give a newer binary with --codex, or only compare with --check"
            )


def refresh_models(binary, version, path, check):
    def comparable(models):
        return {"default": models[0]["slug"]} | {model["slug"]: model for model in models}

    stored = store.read(path)
    (models,) = run_jobs(binary, [("models",)])
    changes = list(store.differences(comparable(stored["models"]), comparable(models)))
    print(*(f"{path.name}: {change}" for change in changes or ["same"]), sep="\n", flush=True)
    if not check and (changes or stored["codex_version"] != version):
        store.write(path, stored | {"codex_version": version, "models": models})
    return bool(changes)


def refresh_recording(folder, answer, options):
    """Store an answer, say how it differs, and return the outcome in a word."""
    if reason := answer.get("unrecordable"):
        print(f"{folder.name}: unrecordable: {reason}", flush=True)
        return "unrecordable"
    files, stored = answer.pop("files", {}), store.read(folder / "expected.json")
    if not options.check:
        store.write(folder / "expected.json", answer)
        # Times and identifiers differ on every run, so a log is kept until the result changes.
        if answer != stored or options.log:
            store.write_log_files(folder, files)
    if not stored:
        print(f"{folder.name}: new", flush=True)
        return "new"
    if changes := list(store.differences(stored, answer)):
        print(f"{folder.name}: {changes[0]} (first of {len(changes)})", flush=True)
    return "changed" if changes else "same"


def main(arguments=None):
    options = parse_arguments(arguments)
    if reason := unavailable(options.codex):
        refuse(reason)
    binary, recordings = find_binary(options.codex), options.data / "recordings"
    names = options.names or sorted(p.parent.name for p in recordings.glob("*/scenario.json"))
    folders = [recordings / name for name in names]
    jobs = [("record", read_scenario(f), options.log or (f / store.LOG).exists()) for f in folders]
    catalogs = [] if options.names else list(options.data.glob("models.json"))

    (version,) = run_jobs(binary, [("version",)])
    if not options.check:
        require_no_downgrade(catalogs + [folder / "expected.json" for folder in folders], version)
    # Models go first: the recordings take their windows from them.
    models_changed = any(refresh_models(binary, version, path, options.check) for path in catalogs)
    outcomes = collections.Counter(
        refresh_recording(folder, answer, options)
        for answer, folder in zip(run_jobs(binary, jobs), folders, strict=True)
    )
    print(f"Codex {version}:", ", ".join(f"{n} {word}" for word, n in outcomes.most_common()))
    differs = models_changed or outcomes["same"] < len(folders)
    return int(differs if options.check else "unrecordable" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
