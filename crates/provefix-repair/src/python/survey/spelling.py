"""Writes calls as source code, from arguments that were seen or from signatures, with a slot for each input."""

from __future__ import annotations

import contextlib
import enum
import inspect
import io
import os
import pathlib
import re
import sqlite3
import sys
import typing
from typing import Any, Dict, List

Code = List[Dict[str, Any]]

TEMPORARY = os.environ.get("TMPDIR", "/tmp")
LONGEST = 3000
MOST_ITEMS = 12
FOLDER = re.compile(
    r"(?i)(^|_)(dir|directory|folder|root|base|dest|destination|to|into|target|out|output)(_?path|_?dir)?$"
)


class Unspellable(Exception):
    pass


def code(text: str, imports: str | None = None) -> Code:
    return [{"code": text, "imports": imports}]


def slot(name: str, default: str, **details: Any) -> Code:
    return [{"code": default, "slot": name, **details}]


def fixed(pieces: Code) -> Code:
    return [{**piece, "slot": None} for piece in pieces]


def listed(start: str, items: list[Code], end: str) -> Code:
    separated = [piece for index, item in enumerate(items) for piece in code(", " * (index > 0)) + item]
    return code(start) + separated + code(end)


def source_of(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return ""


def keys_of(container: str, source: str) -> list[str]:
    """The fixed keys that the source looks up in something whose name matches `container`."""
    return sorted(set(re.findall(rf"""\b(?:{container})(?:\[|\.get(?:list)?\()\s*["']([\w-]+)""", source)))


class Speller:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.root = os.getcwd() + "/"
        # Each object of the project that was seen being made, with its constructor's arguments.
        self.made: dict[int, tuple[Any, dict[str, Any]]] = {}

    def is_own(self, module_name: Any) -> bool:
        path = getattr(sys.modules.get(module_name), "__file__", None) or ""
        return path.startswith(self.root) and path[len(self.root) :] in self.request["sources"]

    def imported(self, module: str, dotted: str) -> Code:
        first, dot, rest = dotted.partition(".")
        if not hasattr(sys.modules.get(module), first) or "<" in dotted:
            raise Unspellable(dotted)
        # The test has names of its own, and a runner would collect anything named like a test.
        alias = f"own_{first}" if first in self.request["reserved"] or first.lower().startswith("test") else first
        return code(alias + dot + rest, f"from {module} import {first}" + f" as {alias}" * (alias != first))

    def call(self, callee: Code, function: Any, given: dict[str, Any] | None, depth: int = 0) -> Code:
        """`function` is bound, or a class. Without `given` arguments, they are guessed."""
        source = source_of(function)
        arguments: list[Code] = []
        optional: Code = []
        by_name = False
        for name, parameter in inspect.signature(function).parameters.items():
            seen = (given or {}).get(name, parameter.default)
            if parameter.kind is parameter.VAR_POSITIONAL:
                arguments += [self.value(item, name, depth + 1) for item in (given or {}).get(name, ())]
            elif parameter.kind is parameter.VAR_KEYWORD:
                items = (given or {}).get(name, {}).items()
                arguments += [code(f"{key}=") + self.value(item, key, depth + 1) for key, item in items]
            elif seen is parameter.default and seen is not parameter.empty and not self.known(name):
                by_name = True
                optional += [] if isinstance(seen, bool) else slot(name, "", keyword=name)
            else:
                by_name |= parameter.kind is parameter.KEYWORD_ONLY
                spelled = None
                with contextlib.suppress(Unspellable):
                    spelled = self.value(seen, name, depth + 1) if seen is not parameter.default else None
                spelled = spelled or self.guess(name, annotation(function, parameter), source, depth + 1)
                arguments.append(code(f"{name}=" * by_name) + spelled)
        for piece in optional:
            piece["pattern"] = ", " * bool(arguments) + piece["keyword"] + "={}"
        return callee + listed("(", arguments, "") + optional + code(")")

    def known(self, name: str) -> Code | None:
        guesses = [*self.request["guesses"], (FOLDER, "folder")]
        return next((code(text) for pattern, text in guesses if re.search(pattern, name)), None)

    def guess(self, name: str, kind: Any, source: str, depth: int) -> Code:
        hint, known = str(kind), self.known(name)
        if known:
            return code("pathlib.Path(") + known + code(")") if "Path" in hint and "str" not in hint else known
        if inspect.isclass(kind) and self.is_own(kind.__module__) and depth < 4:
            return self.instance(kind, depth)
        if re.search(r"sqlite3\.C|Connection", hint) or re.fullmatch(r"_?(db|con|conn|connection|cur|cursor)", name):
            return code(f"database({self.request['schema']!r})" + ".cursor()" * ("cur" in (hint + name).lower()))
        if re.fullmatch(r"database|(db|database)_?(path|file)", name):
            return code('os.path.join(folder, "database")')
        keys = keys_of(name, source)
        if keys:
            return listed("{", [code(f"{key!r}: ") + slot(key, '"1"') for key in keys], "}")
        if re.search(r"(?i)dict|mapping", hint) or f"{name}.items()" in source:
            return code("{") + slot(f"{name} key", '"a"') + code(": ") + slot(f"{name} value", '"1"') + code("}")
        if re.search(r"(?i)list|sequence|iterable", hint) or re.search(rf"for \w+ in {name}\b", source):
            return code("[") + slot(name, '"1"') + code("]")
        if kind in (int, float, bool):
            return slot(name, "1")
        methods = set(re.findall(rf"\b{name}\.(\w+)", source)) - {*dir(str), *dir(io.BytesIO), *dir(pathlib.Path)}
        return code("mock.MagicMock()") if methods else slot(name, '"1"', is_bytes=kind is bytes)

    def instance(self, kind: type, depth: int, given: dict[str, Any] | None = None) -> Code:
        return self.call(self.imported(kind.__module__, kind.__qualname__), kind, given, depth)

    def value(self, value: Any, name: str, depth: int) -> Code:
        kind = type(value)
        if depth > 7:
            raise Unspellable(name)
        if isinstance(value, enum.Enum):
            return self.imported(kind.__module__, f"{kind.__qualname__}.{value.name}")
        if value is None or kind in (bool, float):
            return code(repr(value))
        if kind is int:
            return slot(name, repr(value))
        if isinstance(value, pathlib.PurePath):
            return code("pathlib.Path(") + self.text(str(value), name) + code(")")
        if isinstance(value, (str, bytes)):
            return self.text(value, name)
        if kind in (io.BytesIO, io.StringIO) and not value.closed:
            return code(f"io.{kind.__name__}(") + self.text(value.getvalue(), name) + code(")")
        if kind in (list, tuple):
            items = [self.value(item, name, depth + 1) for item in value[:MOST_ITEMS]]
            return listed("[", items, "]") if kind is list else listed("(", items, ",)" if items else ")")
        if kind is dict:
            pairs = list(value.items())[:MOST_ITEMS]
            keys = [self.value(key, f"{name} key", depth + 1) + code(": ") for key, _ in pairs]
            return listed(
                "{", [key + self.value(item, f"{name} value", depth + 1) for key, (_, item) in zip(keys, pairs)], "}"
            )
        if isinstance(value, sqlite3.Cursor):
            return self.value(value.connection, name, depth) + code(".cursor()")
        if isinstance(value, sqlite3.Connection):
            return code(f"database({dump(value)!r}{', sqlite3.Row' * (value.row_factory is sqlite3.Row)})")
        if (inspect.isclass(value) or inspect.isfunction(value)) and self.is_own(value.__module__):
            return self.imported(value.__module__, value.__qualname__)
        if not self.is_own(kind.__module__):
            raise Unspellable(name)
        return self.instance(kind, depth, self.made.get(id(value), (None, None))[1])

    def text(self, value: str | bytes, name: str) -> Code:
        if isinstance(value, str) and "\0" not in value:
            if os.path.isfile(value) and os.path.getsize(value) <= LONGEST:
                content, ending = pathlib.Path(value).read_bytes(), "".join(pathlib.Path(value).suffixes)
                return slot(name, f"as_file({content!r}, folder, {ending!r})", original=literal(content), suffix=ending)
            if value.startswith(TEMPORARY):
                return code("folder" if os.path.isdir(value) else f"os.path.join(folder, {os.path.basename(value)!r})")
        if len(value) > LONGEST:
            raise Unspellable(name)
        known = self.known(name)
        if known and known != code("folder"):
            return known
        plain = str.__str__(value) if isinstance(value, str) else bytes(value)
        return slot(name, repr(plain), original=literal(plain), is_bytes=isinstance(value, bytes))


def literal(value: str | bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        return repr(value if isinstance(value, str) else value.decode())
    return repr(value)


def annotation(function: Any, parameter: inspect.Parameter) -> Any:
    try:
        return typing.get_type_hints(function.__init__ if inspect.isclass(function) else function)[parameter.name]
    except Exception:
        return parameter.annotation


def dump(connection: sqlite3.Connection) -> str:
    """The tables, and as many rows as a test can show."""
    rows, connection.row_factory = connection.row_factory, None
    try:
        statements = [line for line in connection.iterdump() if line.startswith(("CREATE", "INSERT"))]
    except sqlite3.Error as error:
        raise Unspellable("database") from error
    finally:
        connection.row_factory = rows
    kept = [" ".join(line.split()) for line in statements if line.startswith("CREATE")]
    for line in statements:
        kept += [line] if line.startswith("INSERT") and len(line) + sum(map(len, kept)) < LONGEST else []
    return " ".join(kept)
