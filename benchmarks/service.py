"""The lists of `provefix serve`, with few stored runs and with many."""

from __future__ import annotations

import contextlib
import http.client
import os
import random
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Callable, Iterator

from bench import REPOSITORY, Bench, seconds

TOKEN = "a-token-for-the-benchmark"
LISTS = {"the API's list": "/api/runs", "the list page": "/runs", "the overview": "/"}


@contextlib.contextmanager
def server(bench: Bench, run: Path, count: int) -> Iterator[Callable[[str], bytes]]:
    """It finds `count` copies of the run, as if the command line had left them."""
    home = bench.folder(f"service-{count}")
    for number in range(count):
        shutil.copytree(run, home / f"runs/{number}", copy_function=os.link, ignore=shutil.ignore_patterns("objects"))
    command = [str(bench.target / "release/provefix"), "serve", "--port", "0"]
    environment = {**os.environ, "PROVEFIX_HOME": str(home), "PROVEFIX_TOKEN": TOKEN}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        assert process.stdout
        address = process.stdout.readline().split("//")[1].strip()

        def get(path: str) -> bytes:
            with contextlib.closing(http.client.HTTPConnection(address)) as connection:
                connection.request("GET", path, headers={"Authorization": f"Bearer {TOKEN}"})
                response = connection.getresponse()
                assert response.status == 200, path
                return response.read()

        while f'"not-reproduced"}} {count}\n'.encode() not in get("/metrics"):
            time.sleep(0.2)
        yield get
    finally:
        process.kill()
        process.wait()


def lists(bench: Bench) -> Iterator[tuple[str, float, float]]:
    folder = bench.folder("service")
    shutil.copytree(REPOSITORY / "testdata/filebox", folder / "project")
    run = Path(bench.provefix(folder, "fix", "CWE-352", verdict="not-reproduced")["run_dir"])
    with server(bench, run, 10_000) as many, server(bench, run, 100) as few:
        for name, path in LISTS.items():
            times: dict[object, list[float]] = {many: [], few: []}
            # On a busy machine, a request's place in the order bears on its time.
            for get in random.Random(1).sample([many, few] * 300, 600):
                times[get].append(1000 * seconds(partial(get, path)))
            yield f"{name} with 10,000 runs, in ms; with 100", median(times[many]), median(times[few])
