"""Calls one hook of the project's build backend (PEP 517, PEP 660), in a process of its own."""

from __future__ import annotations

import functools
import importlib
import json
import runpy
import site
import sys
from pathlib import Path
from typing import Any

from common import PROJECT, job


def develop() -> None:
    """The editable install of a setuptools from before PEP 660. Importing it first also serves distutils scripts."""
    distribution: Any = importlib.import_module("setuptools.dist").Distribution
    # With 2to3, a converted copy would be imported, and no patch would reach it.
    distribution.use_2to3 = property(lambda _: False, lambda _, value: None)
    sys.path.insert(0, str(PROJECT))
    sys.argv = ["setup.py", "develop", "--no-deps"]
    runpy.run_path("setup.py", run_name="__main__")


def call(backend: Any, question: str, output: Path) -> Any:
    if question == "develop":
        return develop()
    editable = hasattr(backend, "build_editable")
    if question == "requirements":
        hook = "get_requires_for_build_editable" if editable else "get_requires_for_build_wheel"
        return getattr(backend, hook, list)()
    if editable:
        return backend.build_editable(str(output))
    return backend.prepare_metadata_for_build_wheel(str(output))


def main() -> None:
    question, tools, output = sys.argv[2:]
    site.addsitedir(tools)
    sys.path[:1] = [str(PROJECT / folder) for folder in job["backend_path"]]
    # These names are the project's to use.
    del sys.modules["common"]
    sys.argv = sys.argv[:1]
    module, _, attributes = job["backend"].partition(":")
    backend = functools.reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
    Path(output, "answer.json").write_text(json.dumps(call(backend, question, Path(output))), encoding="utf-8")


if __name__ == "__main__":
    main()
