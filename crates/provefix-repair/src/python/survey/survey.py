"""Runs after the tests that reach a sink, and reports the ways in which the functions around it can be called."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import re
import sys
import unittest
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
sys.path.insert(0, FOLDER)

from recorder import Recorder, callee  # noqa: E402
from routes import is_within, request, routes  # noqa: E402
from spelling import TEMPORARY, Speller  # noqa: E402

sys.path.remove(FOLDER)

with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as stream:
    REQUEST = json.load(stream)
SPELLER = Speller(REQUEST)
RECORDER = Recorder(SPELLER, REQUEST["targets"])
RECORDER.start()


def load(path: str) -> Any:
    """The module of a file, under the shortest name that gives it."""
    parts = re.sub(r"(/__init__)?\.py$", "", path).split("/")
    errors = []
    for start in reversed(range(len(parts))):
        name = ".".join(parts[start:])
        if start and os.path.exists("/".join([*parts[:start], "__init__.py"])):
            continue
        try:
            module = importlib.import_module(name)
            if module.__file__ == SPELLER.root + path:
                return module
        except (Exception, SystemExit) as error:
            errors.append(error)
    raise ImportError(f"{path} cannot be imported: {errors[-1] if errors else 'another module has its name'!r}")


class Survey(unittest.TestCase):
    def test_survey(self) -> None:
        sys.settrace(None)
        calls: list[dict[str, Any]] = []
        problems = []
        for index, target in enumerate(REQUEST["targets"]):
            found = RECORDER.distinct(target)
            try:
                module = load(target["path"])
                found.append(callee(SPELLER, module, target["name"], None))
            except Exception as error:
                problems.append(f"{target['name']}: {error}")
            calls += [{"target": index, "route": None, "pieces": pieces} for pieces in found]
        for path in REQUEST["applications"]:
            with contextlib.suppress(ImportError):
                load(path)
        for route in routes(SPELLER, RECORDER):
            for index, target in enumerate(REQUEST["targets"]):
                if is_within(route.view, target, SPELLER.root):
                    name, pieces = request(route)
                    calls.append({"target": index, "route": name, "pieces": pieces})
        module_name = next((name for name, own in list(sys.modules.items()) if is_file(own, REQUEST["path"])), None)
        with open(os.path.join(TEMPORARY, "survey.json"), "w", encoding="utf-8") as output:
            json.dump({"calls": calls, "problems": problems, "module": module_name}, output)


def is_file(module: Any, path: str) -> bool:
    return type(module) is type(sys) and bool(vars(module).get("__file__") == SPELLER.root + path)
