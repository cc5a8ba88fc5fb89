"""Tells the project's own code from its tests and from everything else."""

from __future__ import annotations

import os
from types import TracebackType
from typing import Any


class Places:
    def __init__(self, test_files: list[str]) -> None:
        self.root = os.getcwd() + "/"
        self.test_files = set(test_files)
        self.sources: dict[str, str | None] = {}

    def relative(self, filename: str) -> str | None:
        return os.path.normpath(filename[len(self.root) :]) if filename.startswith(self.root) else None

    def source(self, filename: str) -> str | None:
        if filename not in self.sources:
            path = self.relative(filename)
            self.sources[filename] = None if path in self.test_files else path
        return self.sources[filename]

    def describe_error(self, error: BaseException, traceback: TracebackType | None) -> dict[str, Any]:
        frames = []
        while traceback is not None:
            filename = traceback.tb_frame.f_code.co_filename
            path = self.relative(filename)
            if path is not None:
                frames.append({"path": path, "line": traceback.tb_lineno or 0, "in_test": path in self.test_files})
            traceback = traceback.tb_next
        return {
            "types": [kind.__name__ for kind in type(error).__mro__],
            "message": message_of(error),
            "cause": message_of(error.__context__) if error.__context__ else "",
            "frames": frames[:20] + frames[20:][-20:],
        }


def message_of(error: BaseException) -> str:
    try:
        return str(error)[:1500]
    except Exception:
        return ""
