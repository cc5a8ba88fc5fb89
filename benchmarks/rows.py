"""One function for each comparison. Each yields a measure, provefix's figure and the other's."""

from __future__ import annotations

import json
import shutil
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator, Tuple

import projects
import service
from bench import OFFLINE, REPOSITORY, Bench, diff, gate_seconds, run, seconds, write

Rows = Iterator[Tuple[str, float, float]]
CORES = 2
DEMO = REPOSITORY / "scripts/demo-files"


def whole_runs(bench: Bench) -> Rows:
    folder, test = bench.folder("mako"), DEMO / "test_lookup_escape.py"
    run("pip", "download", "--no-deps", "--require-hashes", "-r", DEMO / "release.txt", folder=folder)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder, filter="data")
    project = next(folder.glob("mako-*/")).rename(folder / "project")
    source = (project / "mako/template.py").read_text()
    old = 'u_norm = self.uri\n        if u_norm.startswith("/"):\n            u_norm = u_norm[1:]\n'
    first, unseen = (
        diff(folder, name, {"mako/template.py": source.replace(old, f"u_norm = {code}\n")})
        for name, code in [("first", 'self.uri.lstrip("/")'), ("unseen", 're.sub("^/+", "", self.uri)')]
    )

    def verify(patch: Path) -> None:
        bench.provefix(folder, "verify", "--cwe", "CWE-22", "--patch", patch, "--test", test, verdict="verified")

    def on_a_copy(*tests: object) -> None:
        shutil.rmtree(folder / "copy", ignore_errors=True)
        shutil.copytree(folder / "unseen", folder / "copy")
        run(*OFFLINE, folder / "env/bin/python", "-m", "pytest", "-q", *tests, folder=folder / "copy", check=False)

    def install() -> None:
        run(sys.executable, "-m", "venv", "env", folder=folder)
        run(folder / "env/bin/pip", "install", "-e", "./first[testing]", folder=folder)

    by_hand, suite = seconds(install), seconds(on_a_copy, 3)
    yield "first run, in s; by hand", seconds(lambda: verify(first)), by_hand + 2 * suite
    recipe = suite + 10 * seconds(lambda: on_a_copy(test), 3)
    yield "an unseen patch, in s; the suite and ten cold trials", seconds(lambda: verify(unseen)), recipe


def mutants(bench: Bench) -> Rows:
    folder = bench.folder("mutants")
    write(folder / "project", projects.shop(is_fixed=False))
    test = write(folder, {"test_limits.py": projects.SHOP_TEST}) / "test_limits.py"
    report = bench.provefix(folder, "verify", "--patch", diff(folder, "fixed", projects.shop(True)), "--test", test)
    events = [json.loads(line)["event"] for line in Path(report["run_dir"], "ledger.jsonl").read_text().splitlines()]
    judged = sum(" at shop/" in event.get("purpose", "") for event in events)
    # The peers pay for their start and a clean run of the tests, which here are part of the `reproducer` gate.
    ours = judged / (gate_seconds(report, "reproducer") + gate_seconds(report, "mutation"))

    def copy(name: str, settings: dict[str, str]) -> Path:
        return write(folder / name, {**projects.shop(True), "tests/test_limits.py": projects.SHOP_TEST, **settings})

    own = copy("mutmut", {"setup.cfg": "[mutmut]\nsource_paths=shop\nonly_mutate=shop/limits.py\n"})
    time = seconds(lambda: run(*OFFLINE, "mutmut", "run", "--max-children", CORES, folder=own))
    yield (
        "mutants a second; mutmut",
        ours,
        len(run("mutmut", "results", "--all", "true", folder=own).splitlines()) / time,
    )

    settings = (
        '[cosmic-ray]\nmodule-path = "shop/limits.py"\ntimeout = 30.0\nexcluded-modules = []\n'
        'test-command = "python -B -m pytest -x -q"\n[cosmic-ray.distributor]\nname = "local"\n'
    )

    def cosmic_ray(core: int) -> float:
        """It has one worker, so each core gets a session. That is stopped after 20 s."""
        own = copy(f"cosmic-ray-{core}", {"settings.toml": settings})
        run("cosmic-ray", "init", "settings.toml", "session", folder=own)
        command = [*OFFLINE, "timeout", 20, "cosmic-ray", "exec", "settings.toml", "session"]
        time = seconds(lambda: run(*command, folder=own, check=False))
        return run("cosmic-ray", "dump", "session", folder=own).count('"test_outcome"') / time

    with ThreadPoolExecutor(CORES) as pool:
        yield "mutants a second; cosmic-ray", ours, sum(pool.map(cosmic_ray, range(CORES)))


def trials(bench: Bench) -> Rows:
    small, large, bubblewrap, fork = map(float, run(bench.target / "release/examples/cost", folder=REPOSITORY).split())
    yield "a trial on a 500 MB tree, in ms; on a 1 MB tree", large, small
    yield "a trial on a 500 MB tree, in ms; bubblewrap", large, bubblewrap
    yield "a fork, in ms; bubblewrap", fork, bubblewrap


def c_patch(bench: Bench) -> Rows:
    folder = bench.folder("library")
    write(folder / "project", projects.library("64"))
    write(folder, {"crash": "a name that is far too long for its buffer"})
    full = seconds(lambda: run("make", f"-j{CORES}", folder=write(folder / "by-hand", projects.library("64"))))
    patch = diff(folder, "patched", projects.library("32"))
    report = bench.provefix(folder, "verify", "--patch", patch, "--reproducer", "crash", verdict="rejected")
    # The patched tree is built before the first gate answers.
    yield "building a one-file C patch, in s; a full build", gate_seconds(report, "policy"), full


def candidates(bench: Bench) -> Rows:
    folder, path = bench.folder("candidates"), "src/filebox/store.py"
    shutil.copytree(REPOSITORY / "testdata/filebox", folder / "project")
    source, line = (folder / "project" / path).read_text(), "    with open("
    conditions = [
        "not os.path.realpath(path).startswith(os.path.realpath(root) + os.sep)",
        "os.path.commonpath([os.path.realpath(path), os.path.realpath(root)]) != os.path.realpath(root)",
        "not os.path.realpath(path).startswith(os.path.realpath(root))",
        '".." in name.split("/")',
        'name.startswith("../")',
    ]
    words = []
    for number, condition in enumerate(conditions):
        text = source.replace(line, f"    if {condition}:\n        raise PermissionError(name)\n{line}")
        words.append(f"--patch={diff(folder, f'patch-{number}', {path: text})}")
    verify = ["verify", "--cwe", "CWE-22", "--test", REPOSITORY / "testdata/regression-tests/test_traversal.py"]
    bench.provefix(folder, *verify, *words)
    apart = seconds(lambda: [bench.provefix(folder, *verify, word) for word in words], 3)
    yield "five candidates, in s; five runs", seconds(lambda: bench.provefix(folder, *verify, *words), 3), apart


def checkpoint(bench: Bench) -> Rows:
    folder = bench.folder("large")
    project = write(folder / "project", projects.large_repository())
    for command in ["init"], ["add", "."], ["commit", "-m", "Start"], ["status"]:
        run("git", "-c", "user.name=x", "-c", "user.email=x@example.invalid", *command, folder=project)

    # With a class that the catalog lacks, a run ends as soon as it has its checkpoint.
    def find() -> None:
        bench.provefix(folder, "fix", "CWE-352", verdict="not-reproduced")

    find()
    status = seconds(lambda: run("git", "status", folder=project), 9)
    yield "finding the checkpoint of 50,000 files, in s; git status", seconds(find, 9), status


def main() -> None:
    bench, chosen = Bench(Path(sys.argv[1])), sys.argv[2:]
    print("| measure; against | provefix | the other | ratio |\n| --- | --- | --- | --- |")
    for rows in whole_runs, mutants, trials, c_patch, candidates, service.lists, checkpoint:
        for measure, ours, theirs in rows(bench) if not chosen or rows.__name__ in chosen else []:
            print(f"| {measure} | {ours:.3g} | {theirs:.3g} | {ours / theirs:.2f} |", flush=True)
    print(f"\nThe peak memory of provefix's own process was {bench.peak_megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
