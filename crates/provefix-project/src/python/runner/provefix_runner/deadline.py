"""Ends a test that uses too much processor time. The clock would also count a busy machine's waiting."""

from __future__ import annotations

import math
import resource
import signal
from time import process_time
from types import FrameType

# Code that never returns to the interpreter takes no signal handler, so the kernel ends it this much later.
GRACE_SECONDS = 3
IDLE_SHARE = 0.02


class Hang(BaseException):
    pass


class Deadline:
    def __init__(self, seconds: float | None, idle_seconds: float | None) -> None:
        self.seconds, self.idle_seconds = seconds, idle_seconds
        self.used = process_time()
        self.armed = self.passed = False

    def __enter__(self) -> None:
        if self.seconds is not None:
            limit_processor_time(math.ceil(process_time() + self.seconds) + GRACE_SECONDS)
            signal.signal(signal.SIGPROF, self.interrupt)
            self.armed = True
            signal.setitimer(signal.ITIMER_PROF, self.seconds, 0.1)
            if self.idle_seconds:
                signal.signal(signal.SIGALRM, self.interrupt_if_idle)
                signal.setitimer(signal.ITIMER_REAL, self.idle_seconds, self.idle_seconds)

    def __exit__(self, *_: object) -> None:
        if self.seconds is not None:
            self.armed = False
            signal.setitimer(signal.ITIMER_PROF, 0)
            if self.idle_seconds:
                signal.setitimer(signal.ITIMER_REAL, 0)
            limit_processor_time(None)

    def interrupt_if_idle(self, number: int, frame: FrameType | None) -> None:
        before, self.used = self.used, process_time()
        if self.armed and self.idle_seconds and self.used - before < self.idle_seconds * IDLE_SHARE:
            self.passed = True
            raise Hang("it only waits")

    def interrupt(self, number: int, frame: FrameType | None) -> None:
        if self.armed:
            self.passed = True
            raise Hang(f"no answer after {self.seconds:.1f} s of processor time")


def limit_processor_time(seconds: int | None) -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_CPU)
    resource.setrlimit(resource.RLIMIT_CPU, (hard if seconds is None else seconds, hard))
