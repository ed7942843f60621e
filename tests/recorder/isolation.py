"""Keeping Codex away from the network and from the user's own files."""

import contextlib
import fcntl
import os
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
MEMORY_DISK = "/dev/shm"  # Codex syncs several databases as it starts, which is slow on a disk.


def in_namespace(*command):
    """The command line that runs `command` in a network namespace of its own."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", "--net", *as_root, *map(str, command)]


def namespace_problem():
    """Why this machine cannot make a network namespace, or None if it can."""
    try:
        attempt = subprocess.run(in_namespace("true"), capture_output=True, text=True)
    except OSError as error:
        return f"no network namespaces: {error}"
    return f"no network namespaces: {attempt.stderr.strip()}" if attempt.returncode else None


def require_loopback_only():
    interfaces = {name for _, name in socket.if_nameindex()}
    if interfaces != {"lo"}:
        raise RuntimeError(f"Codex runs only with loopback alone, not with {sorted(interfaces)}")


def start_loopback():
    """In a new namespace even the loopback interface is down."""
    require_loopback_only()
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))


@contextlib.contextmanager
def throwaway_home():
    parent = MEMORY_DISK if os.access(MEMORY_DISK, os.W_OK) else None
    with tempfile.TemporaryDirectory(
        prefix="codex-", dir=parent, ignore_cleanup_errors=True
    ) as path:
        home = Path(path).resolve()
        (home / "work").mkdir()
        yield home


def start_codex(binary, home, *arguments, **streams):
    """The only place that starts Codex. It inherits nothing from this process's environment."""
    require_loopback_only()
    environment = {
        "CODEX_HOME": str(home),
        "HOME": str(home),
        "MOCK_KEY": "dummy",
        "NO_COLOR": "1",
        "PATH": "/usr/bin:/bin",
        "RUST_LOG": "error,codex_core::session::turn=trace",
        "SHELL": "/bin/sh",
        "TZ": "UTC",
    }
    return subprocess.Popen([binary, *arguments], env=environment, cwd=home / "work", **streams)


def codex_output(binary, *arguments):
    """What a one-shot Codex command prints."""
    with throwaway_home() as home:
        process = start_codex(
            binary, home, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        output, complaint = process.communicate()
    if process.returncode:
        raise RuntimeError(f"codex {' '.join(arguments)} failed: {complaint.decode().strip()}")
    return output.decode()
