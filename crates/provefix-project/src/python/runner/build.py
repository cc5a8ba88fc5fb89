"""Compiles the changed files, and names those new ones that take the place of another module."""

from __future__ import annotations

import importlib.machinery
import json
import os
import sys


def main() -> None:
    changed, new_modules = json.loads(sys.argv[1])
    project = os.getcwd()
    outside = [folder for folder in sys.path[1:] if not (folder + "/").startswith(project + "/")]
    for path, name in new_modules:
        found = importlib.machinery.PathFinder.find_spec(name, outside)
        folder = os.path.dirname(os.path.dirname(path) if path.endswith("/__init__.py") else path)
        is_importable = not folder or os.path.join(project, folder) in sys.path
        if is_importable and (name in sys.builtin_module_names or (found and found.origin)):
            print("shadows", name, path)
    for path in changed:
        with open(path, "rb") as stream:
            compile(stream.read(), path, "exec", dont_inherit=True)


if __name__ == "__main__":
    main()
