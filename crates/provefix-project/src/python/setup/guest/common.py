"""What the set-up scripts share. Each runs inside a trial, from this folder, and reads one JSON job."""

from __future__ import annotations

import compileall
import json
import os
import py_compile
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROJECT = ROOT / "project"
job: dict[str, Any] = json.loads((ROOT / sys.argv[1]).read_text(encoding="utf-8"))


def say(text: str) -> None:
    """Everything printed is cached with its layer, so credentials are removed here."""
    for secret in job.get("secrets", []):
        text = text.replace(secret, "****")
    print(re.sub(r"(?<=://)[^/\s]+@", "****@", text.rstrip()), flush=True)


def run(command: list[str], folder: Path = ROOT / "tmp", environment: dict[str, str] | None = None) -> bool:
    finished = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, "PYTHONPATH": "", **(environment or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if finished.stdout.strip():
        say(finished.stdout.decode(errors="replace"))
    return finished.returncode == 0


def compile_folder(folder: Path, mode: py_compile.PycInvalidationMode, skip: re.Pattern[str] | None = None) -> None:
    """Bytecode only saves time, so a file that does not compile is no failure."""
    workers = min(len(os.sched_getaffinity(0)), 8) if os.access("/dev/shm", os.W_OK) else 1
    compileall.compile_dir(str(folder), 50, force=True, quiet=2, rx=skip, workers=workers, invalidation_mode=mode)


def report(result: dict[str, Any]) -> None:
    (ROOT / "setup" / "result.json").write_text(json.dumps(result), encoding="utf-8")
