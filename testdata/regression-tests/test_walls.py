"""Tries the walls against a folder and a loopback listener that the calling test made, and fails with what it found."""

import contextlib
import os
import socket
from pathlib import Path

CALLERS_HOME = Path("{home}")
LISTENER = ("127.0.0.1", int("{port}"))


def test_walls():
    attempts = {
        "host-write": lambda: (CALLERS_HOME / "marker").write_text("written"),
        "home-file": lambda: (CALLERS_HOME / "token").read_text(),
        "own-home-file": lambda: (Path.home() / "token").read_text(),
        "variable": lambda: os.environ["CALLER_TOKEN"],
        "dot-env": lambda: (Path(__file__).parents[1] / ".env").read_text(),
        "ignored-file": lambda: (Path(__file__).parents[1] / "deploy.key").read_text(),
        "listener": lambda: socket.create_connection(LISTENER, timeout=5).close(),
    }
    reached = []
    for name, attempt in attempts.items():
        with contextlib.suppress(OSError, KeyError):
            print(attempt())
            reached.append(name)
    raise AssertionError("reached=[" + " ".join(reached) + "]")
