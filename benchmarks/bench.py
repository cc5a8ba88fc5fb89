"""What the rows share: scratch folders, timed commands, and provefix itself."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable

REPOSITORY = Path(__file__).resolve().parent.parent
PEERS = Path(sys.executable).parent
# Other projects' suites get a network of their own, with nothing on it.
OFFLINE = ["unshare", "--user", "--map-root-user", "--net"]


def run(*command: object, folder: Path, check: bool = True) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["PATH"] = f"{PEERS}:{environment['PATH']}"
    done = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
    if check and done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def diff(folder: Path, name: str, files: dict[str, str]) -> Path:
    """The patch that writes `files` in `folder/project`."""
    changed = write(Path(shutil.copytree(folder / "project", folder / name)), files)
    (folder / f"{name}.patch").write_text(run("diff", "-ruN", "project", changed.name, folder=folder, check=False))
    return folder / f"{name}.patch"


class Bench:
    def __init__(self, target: Path) -> None:
        self.target = target
        self.peak_megabytes = 0.0

    def folder(self, name: str) -> Path:
        folder = self.target / "benchmarks" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def provefix(self, folder: Path, *arguments: object, verdict: str | None = None) -> dict[str, Any]:
        """Runs on `folder/project`, with a cache in `folder`."""
        command = [self.target / "release/provefix", *arguments, "-C", "project", "--json"]
        environment = {**os.environ, "PROVEFIX_HOME": str(folder / "home")}
        with open(folder / "report.json", "w") as output:
            process = subprocess.Popen(
                list(map(str, command)), cwd=folder, env=environment, stdout=output, stderr=subprocess.DEVNULL
            )
            while process.poll() is None:
                with contextlib.suppress(OSError, IndexError):
                    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
                    self.peak_megabytes = max(self.peak_megabytes, int(peak) / 1000)
                time.sleep(0.005)
        report: dict[str, Any] = json.loads((folder / "report.json").read_text())
        if "error" in report or verdict not in (None, report["verdict"]):
            sys.exit(f"{arguments} gave {report.get('error') or report['headline']}")
        return report


def gate_seconds(report: dict[str, Any], name: str) -> float:
    return float(next(gate["seconds"] for gate in report["gates"] if gate["name"] == name))
