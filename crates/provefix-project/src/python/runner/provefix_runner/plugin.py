"""The pytest plug-in. It works from pytest 3.10 on, and reports facts only: provefix draws the conclusions."""

from __future__ import annotations

import builtins
import cProfile
import gc
import importlib
import json
import os
import py_compile
import random
import sys
from time import perf_counter, process_time
from types import CodeType
from typing import Any, Iterator

import pytest

from . import warm
from .channel import Channel
from .coverage import Coverage
from .deadline import Deadline
from .folders import Folders
from .hotswap import Swapper
from .managed import Managed
from .observer import Observer
from .places import Places
from .tap import Tap

CHECKED_HASH = py_compile.PycInvalidationMode.CHECKED_HASH


class Runner:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.request: dict[str, Any] = {}
        self.read_request()
        self.places = Places(self.request["test_files"])
        self.warm_descriptor = os.environ.pop("PROVEFIX_WARM_FD", None)
        self.coverage = Coverage(self.places)
        self.tap = Tap()
        self.observer: Observer | None = None
        self.swapper: Swapper | None = None
        self.managed: Managed | None = None
        self.folders = Folders()
        self.swap: dict[str, Any] | None = None
        self.uncollected: dict[str, str] = {}
        self.hangs = 0
        self.result: dict[str, Any] = {}
        self.import_profile = cProfile.Profile(subcalls=False, builtins=False)
        if self.request["swappable"]:
            self.import_profile.enable()
        builtins.__dict__["_provefix_tap_"] = self.tap

    def read_request(self) -> None:
        with open(os.path.join(self.folder, "request.json"), encoding="utf-8") as stream:
            self.request.update(json.load(stream))
        self.channel = Channel(os.path.join(self.folder, "report.jsonl"))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        # Coverage thresholds would change the exit code, and coverage's tracer would displace ours.
        early_config.known_args_namespace.cov_source = []
        if self.warm_descriptor is not None and self.request["forks_early"]:
            self.fork_early(int(self.warm_descriptor))
        if self.request["django"]:
            self.managed = Managed(**self.request["django"])
        yield

    def fork_early(self, descriptor: int) -> None:
        """Goes on in a fork that has none of the project's code yet, and so may have any of its files changed."""
        if any(self.places.relative(file) for file in loaded_files().values()):
            os._exit(0)
        for path in self.request["written"]:
            py_compile.compile(path, dfile=self.places.root + path, quiet=2, invalidation_mode=CHECKED_HASH)
        warm.serve(descriptor)
        self.warm_descriptor = None
        importlib.invalidate_caches()
        self.read_request()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        vars(config.option).update(numprocesses=0, dist="no", cov_source=[], maxfail=0, tbstyle="native")
        yield

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self.managed:
            self.managed.sort(items)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.uncollected[report.nodeid] = str(report.longrepr)[-3000:]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        if self.request["swappable"]:
            self.import_profile.disable()
            ran = {entry.code for entry in self.import_profile.getstats() if isinstance(entry.code, CodeType)}
            self.swapper = Swapper([self.places.root + path for path in self.request["swappable"]], ran)
        if self.request["is_terse"]:
            for item in session.items:
                # The report has each failure's type, message and place already.
                item.repr_failure = lambda error, *_, **__: error.typename
        gc.freeze()
        gc.enable()
        if self.warm_descriptor is not None:
            warm.serve(int(self.warm_descriptor))
            code = 70
            try:
                code = self.run_fork(session)
            finally:
                os._exit(code)
        if not session.config.option.collectonly:
            self.run_tests(session)
        return True

    def run_fork(self, session: Any) -> int:
        self.read_request()
        if all(self.swapper and self.swapper.swap(self.places.root + path) for path in self.request["swapped"]):
            session.testsfailed = 0
            self.run_tests(session)
        else:
            self.channel.send("needs_cold_start")
        return int(session.testsfailed > 0)

    def run_tests(self, session: Any) -> None:
        plan = self.request["plan"]
        items = list(session.items)
        if self.managed:
            self.managed.create_databases(items)
        if plan["within"] is not None:
            starts = tuple(part + end for part in plan["within"] for end in ("/", "::", "["))
            items = [item for item in items if f"{item.nodeid}::".startswith(starts)]
        if plan["select"] is not None:
            by_id = {item.nodeid: item for item in items}
            items = [by_id[name] for name in plan["select"] if name in by_id]
        if plan["functions"]:
            items = [item for item in items if item.name.split("[")[0] in plan["functions"]]
        if plan["canary"]:
            add_canary(items, plan["canary"])
        self.channel.send("collected", ids=[item.nodeid for item in items], uncollected=self.uncollected)
        if plan["sample_seconds"]:
            random.Random(0).shuffle(items)
        end = perf_counter() + (plan["sample_seconds"] or float("inf"))
        # A fork is thrown away whole, so it need not wait for session fixtures to shut down.
        last = items[-1] if items and self.warm_descriptor is not None else None
        for item, following, swap in zip(items, [*items[1:], last], plan["swaps"] or [None] * len(items)):
            # The same test may come next, so what is kept up is only what lies around that test.
            self.run_test(
                item, following and following.parent if plan["watch"] or following is item else following, swap
            )
            if (self.result["hung"] and plan["stop"] != "never") or perf_counter() > end:
                break
            if self.result["failure"] and plan["stop"] == "at-failure":
                break
        self.channel.send("finished", modules=loaded_files() if plan["modules"] else {})

    def run_test(self, item: Any, following: Any, swap: dict[str, Any] | None) -> None:
        plan = self.request["plan"]
        self.result = {"id": item.nodeid, "phases": [], "failure": None, "hung": False, "observed": None}
        self.channel.send("started", id=item.nodeid)
        profile = cProfile.Profile(builtins=False)
        self.swap = swap
        if plan["watch"]:
            self.folders.fix_names(item.nodeid)
        clock, processor = perf_counter(), process_time()
        if plan["profile"]:
            profile.enable()
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if plan["profile"]:
            profile.disable()
        self.result.update(seconds=perf_counter() - clock, cpu_seconds=process_time() - processor)
        self.folders.clear()
        self.hangs += self.result["hung"]
        self.channel.send("result", **self.result, **self.coverage.describe(profile))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Iterator[None]:
        plan = self.request["plan"]
        limit = plan["cpu_seconds_by_test"].get(item.nodeid, plan["cpu_seconds"])
        if self.hangs:
            limit = plan["cpu_seconds_after_hang_by_test"].get(item.nodeid, plan["cpu_seconds_after_hang"] or limit)
        # Once one test has only waited, others are likely to.
        idle = plan["idle_seconds"] and plan["idle_seconds"] / (5 if self.hangs else 1)
        deadline, stack_limit = Deadline(limit, idle), sys.getrecursionlimit()
        if plan["watch"]:
            self.folders.note(item)
            self.tap.begin(self.swap)
            self.observer = self.observer or Observer(self.places, self.tap)
            self.observer.begin(plan["watch"])
        with deadline:
            yield
        self.tap.active = False
        self.result["hung"] = deadline.passed
        if plan["watch"] and self.observer:
            self.result["observed"] = self.observer.end()
            sys.setrecursionlimit(stack_limit)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        outcome: Any = yield
        if outcome.get_result().failed and call.excinfo and not self.result["failure"]:
            self.result["failure"] = self.places.describe_error(call.excinfo.value, call.excinfo.tb)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.result["phases"].append((report.when, report.outcome))


def loaded_files() -> dict[str, str]:
    modules = [(name, module) for name, module in list(sys.modules.items()) if type(module) is type(sys)]
    return {name: file for name, module in modules if isinstance(file := vars(module).get("__file__"), str)}


def add_canary(items: list[Any], name: str) -> None:
    """Adds a test that must fail, of the same kind as the real ones, so that a forged pass shows."""

    def fail() -> None:
        raise AssertionError(name)

    # Only after a module's last test, so that it does not end fixtures that the tests around it share.
    modules = [item.getparent(pytest.Module) for item in items]
    ends = [index for index, module in enumerate(modules) if module and modules[index + 1 : index + 2] != [module]]
    if ends:
        end = random.Random(name).choice(ends)
        make: Any = getattr(pytest.Function, "from_parent", pytest.Function)
        items.insert(end + 1, make(name=name, parent=modules[end], callobj=fail))
