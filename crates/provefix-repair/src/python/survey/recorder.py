"""Notes how the project's own tests call the functions that lead to a sink."""

from __future__ import annotations

import contextlib
import inspect
import sys
import threading
from types import FrameType
from typing import Any

from spelling import Code, Speller, code

FACTORIES = ("create_app", "make_app", "get_app", "app_factory")
MOST_CALLS = 200


def callee(speller: Speller, module: Any, name: str, given: dict[str, Any] | None) -> Code:
    """A call of the function or method with this dotted name."""
    *owners, last = name.split(".")
    owner = module
    for part in owners:
        owner = getattr(owner, part)
    if last == "__init__":
        return speller.instance(owner, 0, given)
    function = inspect.getattr_static(owner, last)
    if not owners or isinstance(function, (staticmethod, classmethod)):
        function = getattr(owner, last)
        pieces = speller.call(speller.imported(module.__name__, name), function, given)
    else:
        seen = (given or {}).get("self")
        receiver = (
            speller.value(seen, "self", 0) if speller.is_own(type(seen).__module__) else speller.instance(owner, 0)
        )
        if isinstance(function, property):
            return receiver + code(f".{last}")
        pieces = speller.call(receiver + code(f".{last}"), function.__get__(owner), given)
    is_later = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    return code("finish(") + pieces + code(")") if is_later else pieces


class Recorder:
    def __init__(self, speller: Speller, targets: list[dict[str, Any]]) -> None:
        self.speller = speller
        self.targets = {(speller.root + own["path"], own["name"].split(".")[-1], own["first"]): own for own in targets}
        # Each call with its target and the lines that it ran. The frame is held, so a generator's is known again.
        self.calls: dict[FrameType, tuple[dict[str, Any], Code, set[int]]] = {}
        self.factories: dict[str, Code] = {}

    def start(self) -> None:
        threading.settrace(self.enter)
        sys.settrace(self.enter)

    def enter(self, frame: FrameType, event: str, argument: Any) -> Any:
        function = frame.f_code
        target = self.targets.get((function.co_filename, function.co_name, function.co_firstlineno))
        if not target and function.co_name != "__init__" and function.co_name not in FACTORIES:
            return None
        # A fault here must not reach the test that is being watched.
        with contextlib.suppress(Exception):
            given, module = dict(frame.f_locals), sys.modules[frame.f_globals["__name__"]]
            if function.co_name == "__init__" and self.speller.is_own(type(given["self"]).__module__):
                self.speller.made.setdefault(id(given["self"]), (given["self"], given))
            if function.co_name in FACTORIES and function.co_name not in self.factories:
                self.factories[function.co_name] = callee(self.speller, module, function.co_name, given)
            if target and frame not in self.calls and len(self.calls) < MOST_CALLS:
                self.calls[frame] = (target, callee(self.speller, module, target["name"], given), set())
        return self.step if frame in self.calls else None

    def step(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.calls[frame][2].add(frame.f_lineno)
        return self.step

    def distinct(self, target: dict[str, Any]) -> list[Code]:
        """The calls of a target, those first that take a new way through it or have a new kind of input."""
        ways: dict[Any, list[Code]] = {}
        for own, pieces, lines in self.calls.values():
            slots = frozenset(piece.get("slot") for piece in pieces)
            same = ways.setdefault((frozenset(lines), slots), []) if own is target else [pieces]
            same += [] if pieces in same else [pieces]
        return [same[rank] for rank in range(4) for same in ways.values() if rank < len(same)]
