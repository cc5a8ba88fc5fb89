"""Gives a watched test the same temporary paths in every run, so that an input with a path in it can be found again."""

from __future__ import annotations

import os
import random
import shutil
import tempfile
from typing import Any


class Folders:
    def __init__(self) -> None:
        self.own: list[str] = []

    def fix_names(self, test: str) -> None:
        random.seed(0)
        # `uuid4` draws from here.
        source = random.Random(test)
        vars(os)["urandom"] = lambda size: bytes(source.getrandbits(8) for _ in range(size))
        vars(tempfile)["_get_candidate_names"]().rng.seed(test)

    def note(self, item: Any) -> None:
        fixtures = getattr(item, "funcargs", None) or {}
        self.own = [str(fixtures[name]) for name in ("tmp_path", "tmpdir") if name in fixtures]

    def clear(self) -> None:
        # pytest numbers these folders by those that exist.
        while self.own:
            shutil.rmtree(self.own.pop(), ignore_errors=True)
