"""Puts a changed file's functions into a process that has imported the old file, where that equals a new start."""

from __future__ import annotations

import gc
import inspect
from types import CodeType, FunctionType
from typing import Any


class Swapper:
    def __init__(self, filenames: list[str], ran_at_import: set[CodeType]) -> None:
        self.compiled = {filename: compile_file(filename) for filename in filenames}
        self.ran_at_import = {identity(code) for code in ran_at_import}
        self.live: dict[tuple[str, int, str], list[FunctionType]] = {}
        for item in gc.get_objects():
            if type(item) is FunctionType and item.__code__.co_filename in self.compiled:
                self.live.setdefault(identity(item.__code__), []).append(item)
        self.loaded = {filename for filename, _, _ in self.ran_at_import}

    def swap(self, filename: str) -> bool:
        """Says whether the process now behaves as if it had started with the file as it is on disk."""
        if filename not in self.compiled or not filename.endswith(".py"):
            return False
        if filename not in self.loaded:
            return True
        old, new = self.compiled[filename], compile_file(filename)
        return old is not None and new is not None and self.swap_scope(old, new)

    def swap_scope(self, old: CodeType, new: CodeType) -> bool:
        if shape(old, nested=False) != shape(new, nested=False):
            return False
        for before, after in zip(old.co_consts, new.co_consts):
            if not isinstance(before, CodeType) or shape(before, nested=True) == shape(after, nested=True):
                continue
            is_function = before.co_flags & inspect.CO_OPTIMIZED
            if not (self.swap_function(before, after) if is_function else self.swap_scope(before, after)):
                return False
        return True

    def swap_function(self, old: CodeType, new: CodeType) -> bool:
        functions = self.live.get(identity(old))
        # Decorators may have looked at the signature, and at whether the function yields or awaits.
        if not functions or identity(old) in self.ran_at_import or signature(old) != signature(new):
            return False
        for function in functions:
            function.__code__ = new
        return True


def compile_file(filename: str) -> CodeType | None:
    try:
        with open(filename, "rb") as stream:
            return compile(stream.read(), filename, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError):
        return None


def identity(code: CodeType) -> tuple[str, int, str]:
    return code.co_filename, code.co_firstlineno, code.co_name


def signature(code: CodeType) -> tuple[Any, ...]:
    kinds = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], code.co_freevars, code.co_flags & kinds


def shape(code: CodeType, nested: bool) -> tuple[Any, ...]:
    """What code does, without its line numbers."""
    constants = [
        (shape(item, True) if nested else item.co_name) if isinstance(item, CodeType) else repr(item)
        for item in code.co_consts
    ]
    return code.co_code, code.co_names, code.co_varnames, getattr(code, "co_exceptiontable", b""), constants
