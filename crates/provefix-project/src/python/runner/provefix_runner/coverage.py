"""Says which of the project's functions a test ran. Each is named once, and given by its number from then on."""

from __future__ import annotations

import cProfile
from types import CodeType
from typing import Any

from .places import Places


class Coverage:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.numbers: dict[tuple[str, int], int] = {}

    def describe(self, profile: cProfile.Profile) -> dict[str, Any]:
        functions, entries = [], []
        for entry in profile.getstats():
            if isinstance(entry.code, CodeType):
                functions.append(entry.code)
                if self.places.relative(entry.code.co_filename) in self.places.test_files:
                    entries += [call.code for call in entry.calls or [] if isinstance(call.code, CodeType)]
        named = []

        def number(place: tuple[str, int]) -> int:
            if place not in self.numbers:
                named.append(place)
            return self.numbers.setdefault(place, len(self.numbers))

        def in_project(codes: list[CodeType]) -> list[int]:
            source = self.places.source
            return [number((path, code.co_firstlineno)) for code in codes if (path := source(code.co_filename))]

        return {"functions": in_project(functions), "entries": in_project(entries), "named": named}
