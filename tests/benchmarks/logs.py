"""How fast logs are read, and in how much memory.

    python -m tests.benchmarks.logs scan HOME [--nauro PATH] [--ccusage PATH]
    python -m tests.benchmarks.logs memory [--gb 5]

`scan` times `simlib scan` and its peers in turn, each without a network (`unshare`, so Linux).
`memory` writes a log of 35 MB lines of images to the temporary folder, and explains it.
"""

import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from multiprocessing import Process
from pathlib import Path
from statistics import median

from tests.logs import LogWriter, image, message, png

SIMLIB = [sys.executable, "-m", "simlib"]
OFFLINE = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
IMAGES_A_LINE = 10
IMAGE_BYTES = 2_625_000  # 3.5 MB in base64.


def measure(command, **environment):
    """Seconds on the clock, seconds of processor, and peak megabytes."""
    started = time.perf_counter()
    child = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1_000


def compare_scans(options, scratch):
    home = options.home.resolve()
    commands = {"simlib scan": [*SIMLIB, "scan", "--json", home]}
    if options.nauro:
        roots = ["--cc-root", scratch, "--codex-root", home / "sessions", "--out", scratch / "out"]
        commands["nauro-ballast census"] = [options.nauro, "census", *roots]
    if options.ccusage:
        commands["ccusage"] = [options.ccusage, "codex", "session", "--json", "--offline"]
    runs = {name: [] for name in commands}
    for _ in range(options.rounds):
        for name, command in commands.items():
            runs[name].append(
                measure([*OFFLINE, *command], CODEX_HOME=str(home), HOME=str(scratch))
            )
    medians = {name: [*map(median, zip(*each, strict=True))] for name, each in runs.items()}
    for name, (clock, processor, _) in medians.items():
        ratio = clock / medians["simlib scan"][0]
        print(f"{name:22}{clock:6.2f} s ({processor:.2f} s of processor), {ratio:.1f} times ours")


def write_images(path, size):
    """As users report it: screenshots, which every compaction writes out again."""
    prompt = message("user", "look", *[image(png(1_920, 1_080), IMAGE_BYTES)] * IMAGES_A_LINE)
    log = LogWriter()
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            log.start().item(prompt).step(245_000).compact(prompt).answer(30_000)
            file.write(log.text())
            log.lines.clear()


def compare_memory(options, scratch):
    path = scratch / "rollout-images.jsonl"
    for size in (options.gb * 1e8, options.gb * 1e9):
        writer = Process(target=write_images, args=(path, size))  # Peaks are inherited on a fork.
        writer.start()
        writer.join()
        for command in (["explain", "--json", path], ["import", path], ["scan", scratch]):
            clock, _, peak = measure([*SIMLIB, *command], CODEX_HOME=str(scratch))
            gigabytes = path.stat().st_size / 1e9
            print(f"{command[0]:8}{gigabytes:5.1f} GB: {clock:5.1f} s, peak {peak:.0f} MB")


def main():
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    modes = parser.add_subparsers(required=True)
    scan = modes.add_parser("scan")
    scan.add_argument("home", type=Path)
    scan.add_argument("--nauro", help="the nauro-ballast command")
    scan.add_argument("--ccusage", help="the ccusage command")
    scan.add_argument("--rounds", type=int, default=5)
    scan.set_defaults(compare=compare_scans)
    memory = modes.add_parser("memory")
    memory.add_argument("--gb", type=float, default=5)
    memory.set_defaults(compare=compare_memory)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.compare(options, Path(scratch))


if __name__ == "__main__":
    main()
