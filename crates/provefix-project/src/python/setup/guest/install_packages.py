"""Fills folders with packages. For each it tries the job's commands in order, and reports which one worked."""

from __future__ import annotations

import sys
from py_compile import PycInvalidationMode
from typing import Any

from common import ROOT, compile_folder, job, report, run, say


def install(target: dict[str, Any]) -> int | None:
    for number, attempt in enumerate(target["attempts"]):
        say(f"--- installing {attempt['label']}")
        if run(attempt["command"], environment=attempt["environment"]):
            # No trial edits these files, so their bytecode needs no check.
            compile_folder(ROOT / target["folder"], PycInvalidationMode.UNCHECKED_HASH)
            return number
    if not target["optional"]:
        sys.exit(1)
    return None


if __name__ == "__main__":
    report({"attempts": [install(target) for target in job["targets"]]})
