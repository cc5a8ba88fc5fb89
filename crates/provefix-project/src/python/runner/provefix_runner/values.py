"""Flattens a value into named leaves that can be compared between two trees."""

from __future__ import annotations

import datetime
import decimal
import enum
import pathlib
import re
import zlib
from typing import Any

SHOWN_AS_TEXT = (int, float, type(None), datetime.date, decimal.Decimal, pathlib.PurePath, enum.Enum)
ADDRESS = re.compile(r" at 0x[0-9A-Fa-f]{6,}")
MOST_LEAVES = 120
MOST_DEPTH = 5
LONGEST_TEXT = 4000


def flatten(value: Any) -> dict[str, str]:
    leaves: dict[str, str] = {}
    pending = [("", value, 0)]
    for name, item, depth in pending:
        leaves[name], children = split(item)
        if depth < MOST_DEPTH:
            pending.extend((name + step, child, depth + 1) for step, child in children[: MOST_LEAVES - len(pending)])
    return leaves


def split(value: Any) -> tuple[str, list[tuple[str, Any]]]:
    """A value's own leaf and its parts. Goes round the value's methods, which could have effects."""
    kind = type(value)
    if issubclass(kind, str):
        return shorten(str.__str__(value)), []
    if issubclass(kind, (bytes, bytearray)):
        return "b:" + shorten(bytes(value).decode("latin-1")), []
    if issubclass(kind, int) and int.bit_length(value) > 256:
        return f"<{int.bit_length(value)} bits>", []
    if issubclass(kind, SHOWN_AS_TEXT):
        return f"<{value!r}>", []
    if issubclass(kind, dict):
        items = [(f"[{split(key)[0]}]", item) for key, item in list(dict.items(value))[:MOST_LEAVES]]
        return shorten("<keys " + "".join(sorted(key for key, _ in items)) + ">"), items
    if issubclass(kind, (list, tuple)):
        parts = list.copy(value) if issubclass(kind, list) else list(tuple.__iter__(value))
        return f"<{len(parts)} items>", [(f"[{index}]", item) for index, item in enumerate(parts[:MOST_LEAVES])]
    if issubclass(kind, (set, frozenset)):
        return shorten("<set " + ", ".join(sorted(split(item)[0] for item in value)) + ">"), []
    try:
        attributes = {} if callable(value) else dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        attributes = {}
    # Neither the class nor its private attributes are behaviour that a caller may rely on.
    return "<object>", [(f".{key}", item) for key, item in attributes.items() if not str(key).startswith("_")]


def shorten(text: str) -> str:
    text = ADDRESS.sub(" at 0x…", text) if " at 0x" in text else text
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:LONGEST_TEXT]}…{zlib.crc32(text.encode('utf-8', 'replace')):x}"
