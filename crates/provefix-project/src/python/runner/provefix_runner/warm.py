"""Serves forks of a started runner. The sandbox gives each child clean files."""

from __future__ import annotations

import gc
import os


def serve(descriptor: int) -> None:
    """Returns only in a fork, once in each."""
    # A fork has only the thread that made it, so a project that starts threads on import is not forked after that.
    if len(os.listdir("/proc/self/task")) > 1:
        os._exit(0)
    gc.freeze()
    directory = os.getcwd()
    os.write(descriptor, b"ready\n")
    while os.read(descriptor, 64):
        process = os.fork()
        if process == 0:
            os.close(descriptor)
            os.chdir(directory)
            return
        os.write(descriptor, b"done %d\n" % os.waitpid(process, 0)[1])
    os._exit(0)
