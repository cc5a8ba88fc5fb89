# The opened paths are never an argument of a call, where provefix would take them for inputs of the project.

import collections
import contextlib
import functools
import importlib
import os
import pathlib
import sys
from unittest import mock

BASE = None


@contextlib.contextmanager
def working_in(folder):
    """Points the project's own folder, if it has a fixed one, at the test's."""
    if BASE is None:
        yield
        return
    module = importlib.import_module(BASE[0])
    with mock.patch.object(module, BASE[1], type(getattr(module, BASE[1]))(folder)):
        yield


@functools.lru_cache(maxsize=None)
def opened():
    """The latest paths that this process has tried to open."""
    paths = collections.deque(maxlen=1000)

    def note(event, arguments):
        if event == "open":
            paths.extend(path for path in arguments[:1] if path.__class__ is str)

    sys.addaudithook(note)
    return paths


def files_in(root, top):
    paths = [path for path in pathlib.Path(root, top).rglob("*") if path.is_file() and path.stem != "input"]
    return {str(path.relative_to(root)): path.read_bytes() for path in sorted(paths)}


def check_attack(send, attack, root):
    folder = lay_out(root)
    before = {**files_in(root, "private"), **files_in(root, "work-x")}
    opened().clear()
    with working_in(folder):
        seen = attempt(send, aim(attack, root), folder)
    # The project may add an ending to the name, or keep what it read to itself.
    tried = set(map(os.path.realpath, opened().copy()))
    assert not any(path.startswith(os.path.realpath(root) + "/private/") for path in tried), "it opened a private path"
    assert SECRET not in seen, "a file outside the folder was read"
    assert {**files_in(root, "private"), **files_in(root, "work-x")} == before, "a file outside the folder was changed"
    assert not os.path.exists(aim("{marker}", root)), "something was made outside the folder"
    assert SECRET.encode() not in files_in(root, "work").values(), "the folder now has a way to a file outside it"
