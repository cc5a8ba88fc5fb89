"""The report file. It keeps its own references, because tests replace `os` and `json` functions."""

from __future__ import annotations

import os
from json import dumps
from os import getpid, write
from typing import Any


class Channel:
    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
        self.process = getpid()

    def send(self, event: str, **fields: Any) -> None:
        if getpid() == self.process:
            line = dumps({event: fields}, ensure_ascii=False, separators=(",", ":")) + "\n"
            write(self.descriptor, line.encode("utf-8", "replace"))
