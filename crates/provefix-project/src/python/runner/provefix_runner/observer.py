"""Watches one test: what it calls in the project, what comes back, and what else those calls do."""

from __future__ import annotations

import contextlib
import dis
import enum
import itertools
import os
import sys
import threading
from threading import get_ident
from types import CodeType, FrameType
from typing import Any

from .places import Places
from .tap import Tap
from .values import flatten

ORDINARY_EXITS = {
    dis.opmap[name]
    for name in ("RETURN_VALUE", "RETURN_CONST", "YIELD_VALUE", "YIELD_FROM", "RESUME")
    if name in dis.opmap
}
EFFECTS = {
    "subprocess.Popen": "process",
    "os.system": "process",
    "os.exec": "process",
    "os.posix_spawn": "process",
    "socket.connect": "network",
    "socket.sendto": "network",
    "os.remove": "delete",
    "os.rmdir": "delete",
    "os.chmod": "permissions",
    "os.putenv": "environment",
}
OPENING = ("open", "os.remove", "os.mkdir", "os.listdir", "os.scandir")
MOST_CALLS = 60
# Past this many calls, watching would cost far more than the test.
MOST_FRAMES = 150_000
LOOKUPS = ("__getitem__", "__getattr__", "__next__")
MOST_FOLDERS = 16
TEMPORARY = os.environ.get("TMPDIR", "/tmp")


class Kind(enum.Enum):
    FOREIGN = enum.auto()
    OWN = enum.auto()
    WATCHED = enum.auto()


# The tracer runs for every call, and looking up a member of an enum is slow.
FOREIGN, OWN, WATCHED = Kind


class Observer:
    def __init__(self, places: Places, tap: Tap) -> None:
        self.places, self.tap = places, tap
        self.entries: dict[int, FrameType] = {}
        self.foreign_files: set[str] = set()
        self.reset({"functions": {}})
        sys.addaudithook(self.audit)

    def reset(self, watch: dict[str, Any]) -> None:
        self.watched: dict[str, list[list[int]]] = watch["functions"]
        self.lines: dict[str, set[int]] = {path: set() for path in self.watched}
        # By identity, since hashing a code object is slow. Each is held so that its identity is not reused.
        self.kinds: dict[int, tuple[Kind, CodeType]] = {}
        self.frames_left = MOST_FRAMES
        self.calls: list[dict[str, Any]] = []
        self.errors: dict[FrameType, Any] = {}
        self.effects: set[str] = set()
        self.created: set[str] = set()
        self.deleted: set[str] = set()
        self.opened: set[str] = set()
        self.entering: set[str] = set()
        self.reaching: set[str] = set()
        self.built: set[str] = set()
        self.arguments_read = 0
        self.spawned = False
        self.entries.clear()

    def begin(self, watch: dict[str, Any]) -> None:
        self.reset(watch)
        threading.settrace(self.enter)
        sys.settrace(self.enter)

    def end(self) -> dict[str, Any]:
        # Python drops a trace function that itself runs out of stack or is interrupted.
        complete = sys.gettrace() == self.enter
        sys.settrace(None)
        threading.settrace(None)
        self.entries.clear()
        folders = itertools.islice(os.walk(TEMPORARY), 0 if self.tap.swap else MOST_FOLDERS)
        places = {"enters": self.entering, "reaches": self.reaching, "embedded": self.built - self.reaching}
        inputs = [
            {**noted, **{name: within(noted, texts) for name, texts in places.items()}}
            for noted in self.tap.noted.values()
        ]
        # To remove a file that the call made, or makes anew, is its own affair.
        if not self.deleted - self.created:
            self.effects.discard("delete")
        return {
            "complete": complete,
            "stack_limit": sys.getrecursionlimit(),
            "spawned": self.spawned,
            "calls": self.calls,
            "effects": sorted(self.effects),
            "opened": sorted(self.opened),
            "folders": [folder for folder, _, _ in folders],
            "swapped": self.tap.swapped,
            "inputs": inputs,
            "lines": {path: sorted(lines) for path, lines in self.lines.items()},
        }

    def kind_of(self, code: CodeType) -> Kind:
        path = self.places.source(code.co_filename)
        if path is None:
            self.foreign_files.add(code.co_filename)
        if path is None or code.co_name == "<module>":
            return Kind.FOREIGN
        is_watched = any(first <= code.co_firstlineno <= last for first, last in self.watched.get(path, ()))
        return Kind.WATCHED if is_watched else Kind.OWN

    def enter(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.frames_left -= 1
        if self.frames_left < 0:
            sys.settrace(None)
        code = frame.f_code
        if code.co_filename in self.foreign_files:
            return None
        kind, _ = self.kinds.get(id(code)) or self.kinds.setdefault(id(code), (self.kind_of(code), code))
        if kind is FOREIGN:
            return None
        if get_ident() not in self.entries:
            self.entries[get_ident()] = frame
            self.read_arguments(frame, self.entering)
        elif kind is OWN:
            return None
        if kind is WATCHED:
            self.read_arguments(frame, self.reaching)
        frame.f_trace_lines = kind is WATCHED
        return self.step

    def step(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            self.lines.get(self.places.source(frame.f_code.co_filename) or "", set()).add(frame.f_lineno)
            return self.step
        if event == "return" and frame.f_trace_lines and not self.tap.swap and len(self.built) < 4 * MOST_CALLS:
            self.built.update(value for value in [argument, *frame.f_locals.values()] if type(value) is str)
        if self.entries.get(get_ident()) is frame:
            if event == "exception":
                self.errors[frame] = argument
            elif event == "return":
                self.leave(frame, argument)
                del self.entries[get_ident()]
        return self.step

    def leave(self, frame: FrameType, value: Any) -> None:
        error = self.errors.pop(frame, None)
        raised = error is not None and frame.f_code.co_code[frame.f_lasti] not in ORDINARY_EXITS
        if (
            len(self.calls) >= MOST_CALLS
            or (raised and error[0] is GeneratorExit)
            or frame.f_code.co_name == "__repr__"
        ):
            return
        code = frame.f_code
        # These raise in the ordinary course of `in`, `hasattr` and loops.
        raised = raised and code.co_name not in LOOKUPS
        leaves = {name: self.tap.as_first_seen(leaf) for name, leaf in flatten(value).items()}
        result = {"raised": self.places.describe_error(error[1], error[2])} if raised else {"returned": leaves}
        self.calls.append({"function": code.co_name, "result": result})

    def read_arguments(self, frame: FrameType, into: set[str]) -> None:
        self.arguments_read += 1
        if not self.tap.swap and self.arguments_read < 4 * MOST_CALLS:
            for value in list(frame.f_locals.values()):
                into.update(flatten(value).values())

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        self.spawned |= event == "os.fork" or EFFECTS.get(event) == "process"
        if not self.entries or get_ident() not in self.entries:
            return
        if event in OPENING and isinstance(arguments[0], (str, os.PathLike)) and len(self.opened) < MOST_CALLS:
            with contextlib.suppress(OSError, ValueError):
                path = os.path.realpath(arguments[0])
                # A late import is not something that the call does to its input.
                self.opened.update([] if path.endswith((".py", ".pyc")) or path.startswith(sys.prefix) else [path])
        if event in ("os.mkdir", "tempfile.mkstemp") or (event == "open" and arguments[2] & os.O_CREAT):
            self.created.add(os.path.basename(str(arguments[0])))
            self.effects.add("write")
        elif EFFECTS.get(event) == "delete":
            self.deleted.add(os.path.basename(str(arguments[0])))
            self.effects.add("delete")
        elif event in EFFECTS:
            self.effects.add(EFFECTS[event])


def within(noted: dict[str, Any], arguments: set[str]) -> bool:
    start = bytes.fromhex(noted["data"][:400])
    texts = [os.path.basename(noted["file"])] if noted["file"] else []
    texts += [start.decode("utf-8", "ignore") or "\0", start.decode("latin-1")]
    return any(text in argument for text in texts for argument in arguments)
