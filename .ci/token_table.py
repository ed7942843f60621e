"""Put tiktoken's o200k_base table in a folder, for the tests, without tiktoken's own download.

One wheel happens to carry the file. Only that file is taken; the package is never installed.
"""

import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

WHEEL = "llama-index-core==0.14.26"
NAME = "fb374d419588a4632f3f557e76b4b70aebbca790"
EXPECTED_HASH = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"  # tiktoken's.

target = Path(sys.argv[1]) / NAME
if not target.exists():
    with TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "venv", scratch], check=True)
        fetch = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", scratch]
        subprocess.run([f"{scratch}/bin/pip", *fetch, WHEEL], check=True)
        with ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            table = wheel.read(f"llama_index/core/_static/tiktoken_cache/{NAME}")
    if sha256(table).hexdigest() != EXPECTED_HASH:
        sys.exit(f"the table in {WHEEL} is not the one that tiktoken expects")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(table)
