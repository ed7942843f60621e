"""The files under data/, and what a new recording changes in them."""

import itertools
import json

import zstandard

from .items import dense

LOG = "rollout.jsonl.zst"


def read(path):
    return json.loads(path.read_bytes()) if path.exists() else {}


def write(path, document):
    """JSON with a line for each entry of a list, so that a diff shows the request that changed."""

    def layout(value):
        if value and isinstance(value, list):
            return "[\n" + ",\n".join(map(dense, value)) + "\n]"
        return dense(value)

    fields = (f"{dense(key)}: {layout(value)}" for key, value in document.items())
    path.write_text("{\n" + ",\n".join(fields) + "\n}\n", encoding="utf-8")


def write_log_files(folder, files):
    for name, text in files.items():
        data = text.encode()
        (folder / name).write_bytes(zstandard.compress(data, 15) if name == LOG else data)


def release(version):
    return tuple(int(number) for number in version.partition("-")[0].split("."))


def is_newer(document, version):
    """Whether a stored document came from a later Codex than this version."""
    return release(document.get("codex_version", "0")) > release(version)


def differences(old, new, place=""):
    """Yield `place: old -> new` for each value that differs, the version apart."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key != "codex_version":
                yield from differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list):
        for index, pair in enumerate(itertools.zip_longest(old, new)):
            yield from differences(*pair, f"{place}[{index}]")
    elif old != new:
        yield f"{place}: {dense(old)} -> {dense(new)}"
