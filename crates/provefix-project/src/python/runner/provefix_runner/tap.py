"""The function that tapped tests pass each argument through. It notes inputs, and swaps them on request."""

from __future__ import annotations

import io
import pathlib
import re
import sys
from io import FileIO
from os import fsencode, makedirs, stat
from os.path import abspath, dirname
from stat import S_ISREG
from typing import Any

LARGEST_INPUT = 1 << 20
MOST_INPUTS = 60
MOST_ITEMS = 64
# A port, a time or an id, which a test may draw anew in each run.
DRAWN = re.compile(rb"\b(\d{5,}|[0-9a-f]{8,})\b")


def drift(old: bytes, new: bytes) -> dict[bytes, bytes] | None:
    """What was drawn anew, if that is all in which two inputs differ."""
    if old == new:
        return {}
    if len(old) != len(new) or DRAWN.sub(b"", old) != DRAWN.sub(b"", new):
        return None
    return dict(zip(DRAWN.findall(old), DRAWN.findall(new)))


class Tap:
    def __init__(self) -> None:
        self.active = False
        self.noted: dict[tuple[str, bytes], dict[str, Any]] = {}
        self.swap: dict[str, Any] | None = None
        self.swapped = False
        self.drifted: dict[str, str] = {}

    def begin(self, swap: dict[str, Any] | None) -> None:
        self.active, self.noted, self.swapped, self.drifted = True, {}, False, {}
        self.swap = swap and {**swap, "old": bytes.fromhex(swap["old"]), "new": bytes.fromhex(swap["new"])}

    def __call__(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if not self.active:
            return value
        if issubclass(kind, pathlib.PurePath):
            return self.file(value)
        if kind is str:
            return self.text(self.file(value))
        if kind is bytes:
            return self.data(value, True)
        if kind in (io.BytesIO, io.StringIO) and not value.closed and value.tell() == 0:
            before = value.getvalue()
            after = self(before)
            return value if after is before else kind(after)
        if kind in (list, tuple, dict) and depth < 4 and len(value) <= MOST_ITEMS:
            parts = list(value.items() if kind is dict else value)
            tapped = [self(part, depth + 1) for part in parts]
            # An untouched container keeps its identity, since the callee may fill it.
            return value if all(old is new for old, new in zip(parts, tapped)) else kind(tapped)
        return value

    def text(self, value: str) -> str:
        before = value.encode("utf-8", "replace")
        after = self.data(before, False)
        return value if after is before else after.decode("utf-8", "replace")

    def data(self, value: bytes, binary: bool) -> bytes:
        self.note(binary, value, None)
        swap = self.swap
        changed = drift(swap["old"], value) if swap and not swap["file"] else None
        if swap is None or changed is None:
            return value
        self.drifted.update((new.decode(), old.decode()) for old, new in changed.items())
        return DRAWN.sub(lambda word: changed.get(word[0], word[0]), self.use(swap))

    def use(self, swap: dict[str, Any]) -> bytes:
        self.swapped = True
        if swap["stack_limit"]:
            sys.setrecursionlimit(swap["stack_limit"])
        # Planted only now, since a file that is there beforehand would change the names of the test's folders.
        for path, text in swap.pop("plant", {}).items():
            makedirs(dirname(path), exist_ok=True)
            with FileIO(fsencode(path), "w") as stream:
                stream.write(text.encode())
        return bytes(swap["new"])

    def file(self, value: Any) -> Any:
        """A path to a file stands for what the file holds."""
        try:
            status, path = stat(value), abspath(value)
            if not S_ISREG(status.st_mode) or not 0 < status.st_size <= LARGEST_INPUT:
                return value
            # By bytes, so that a test which watches for opened paths does not take this for the project's doing.
            with FileIO(fsencode(path)) as stream:
                self.note(True, stream.readall(), path)
            if self.swap and self.swap["file"] == path:
                with FileIO(path + self.swap["suffix"], "w") as stream:
                    stream.write(self.use(self.swap))
                return type(value)(str(value) + self.swap["suffix"])
        except (OSError, ValueError):
            pass
        return value

    def as_first_seen(self, text: str) -> str:
        for new, old in self.drifted.items():
            text = text.replace(new, old)
        return text

    def note(self, binary: bool, data: bytes, file: str | None) -> None:
        if not self.swap and 0 < len(data) <= LARGEST_INPUT and len(self.noted) < MOST_INPUTS:
            self.noted.setdefault((file or "", data), {"binary": binary, "data": data.hex(), "file": file})
