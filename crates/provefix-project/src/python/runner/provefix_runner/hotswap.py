"""Puts a changed file's functions into a process that has imported the old file, where that equals a new start."""

from __future__ import annotations

import ast
import gc
import inspect
from types import CodeType, FunctionType
from typing import Any, Iterator

UNREADABLE = (OSError, SyntaxError, ValueError)


class Original:
    """A file as it was when the runner started."""

    def __init__(self, filename: str) -> None:
        self.filename = filename
        try:
            self.lines = read_lines(filename)
            self.functions = list(outer_functions(ast.parse(b"".join(self.lines)).body))
        except UNREADABLE:
            self.lines, self.functions = [], []

    def compile_beside_disk(self) -> tuple[CodeType, CodeType]:
        """Both versions, without the functions that they share: compiling those would cost more than the tests."""
        old, new = list(self.lines), read_lines(self.filename)
        start = shared_start(old, new)
        end, growth = len(old) - shared_start(old[start:][::-1], new[start:][::-1]), len(new) - len(old)
        for first, last in self.functions:
            # A line that is added right after a function may belong to it.
            if last < start or first > end:
                line, shift = old[first], growth if first > end else 0
                blank = [line[: len(line) - len(line.lstrip())] + b"pass\n"] + [b"\n"] * (last - first - 1)
                old[first:last] = new[first + shift : last + shift] = blank
        before, after = (compile(b"".join(lines), self.filename, "exec", dont_inherit=True) for lines in (old, new))
        return before, after


class Swapper:
    def __init__(self, filenames: list[str], ran_at_import: set[CodeType]) -> None:
        self.sources = {filename: Original(filename) for filename in filenames if filename.endswith(".py")}
        self.ran_at_import = {identity(code) for code in ran_at_import}
        self.live: dict[tuple[str, int, str], list[FunctionType]] = {}
        for item in gc.get_objects():
            if type(item) is FunctionType and item.__code__.co_filename in self.sources:
                self.live.setdefault(identity(item.__code__), []).append(item)
        self.loaded = {filename for filename, _, _ in self.ran_at_import}

    def swap(self, filename: str) -> bool:
        """Says whether the process now behaves as if it had started with the file as it is on disk."""
        if filename not in self.sources:
            return False
        if filename not in self.loaded:
            return True
        try:
            old, new = self.sources[filename].compile_beside_disk()
        except UNREADABLE:
            return False
        return self.swap_scope(old, new)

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


def read_lines(filename: str) -> list[bytes]:
    with open(filename, "rb") as stream:
        return stream.read().splitlines(keepends=True)


def shared_start(old: list[bytes], new: list[bytes]) -> int:
    return next((index for index, pair in enumerate(zip(old, new)) if pair[0] != pair[1]), min(len(old), len(new)))


def outer_functions(statements: list[ast.stmt]) -> Iterator[tuple[int, int]]:
    """The slice of lines of each function and method."""
    for node in statements:
        if isinstance(node, ast.ClassDef):
            yield from outer_functions(node.body)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.end_lineno:
            yield min(part.lineno for part in (node, *node.decorator_list)) - 1, node.end_lineno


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
