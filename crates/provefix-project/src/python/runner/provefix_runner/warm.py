"""Serves forks of a process that has collected its tests. The sandbox gives each child clean files."""

from __future__ import annotations

import os
import threading
from typing import Callable, NoReturn


def serve(descriptor: int, child: Callable[[], int]) -> NoReturn:
    # A fork has only the thread that made it, so a project that starts threads on import is run cold.
    if threading.active_count() > 1:
        os._exit(0)
    directory = os.getcwd()
    os.write(descriptor, b"ready\n")
    while os.read(descriptor, 64):
        process = os.fork()
        if process == 0:
            code = 70
            try:
                os.close(descriptor)
                os.chdir(directory)
                code = child()
            finally:
                os._exit(code)
        os.write(descriptor, b"done %d\n" % os.waitpid(process, 0)[1])
    os._exit(0)
