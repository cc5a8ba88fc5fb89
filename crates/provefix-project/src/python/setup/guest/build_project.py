"""Installs the project so that its own folder is what gets imported, without a network.

It reports what is installed, and what is missing and has to be installed before another try.
"""

from __future__ import annotations

import importlib.metadata
import json
import os
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any

from common import PROJECT, ROOT, compile_folder, job, report, run, say
from installed import SITE_PACKAGES, applicable, describe, distributions, uninstall, unsatisfied
from packaging.utils import canonicalize_name

# Tests may list these folders, and pytest does not use their bytecode.
NOT_COMPILED = re.compile(rf"^{re.escape(str(PROJECT))}/(test|docs?|examples?|(.*/)?tests)/")


class BuildFailed(Exception):
    pass


class ToolsMissing(Exception):
    pass


def ask_backend(question: str, tools: Path, output: Path) -> Any:
    arguments = [str(ROOT / "setup" / "call_backend.py"), sys.argv[1], question, str(tools), str(output)]
    environment = {**job["environment"], "PYTHONPATH": str(tools), "PATH": f"{tools}/bin:{os.environ['PATH']}"}
    if not run([sys.executable, *arguments], PROJECT, environment):
        raise BuildFailed
    return json.loads((output / "answer.json").read_text(encoding="utf-8"))


def put_on_path(folders: list[str]) -> None:
    with open(SITE_PACKAGES / "provefix-project.pth", "a", encoding="utf-8") as file:
        file.writelines(f"{PROJECT / folder}\n" for folder in folders)


def build(tools: Path) -> importlib.metadata.Distribution:
    output = Path(tempfile.mkdtemp())
    missing = unsatisfied(applicable(ask_backend("requirements", tools, output), []), tools)
    if missing:
        raise ToolsMissing(*missing)
    built = output / ask_backend("build", tools, output)
    is_wheel = built.suffix == ".whl"
    [(name, distribution)] = distributions(built if is_wheel else output).items()
    uninstall(name)
    if is_wheel:
        if not run([*job["install_wheel"], str(built)]):
            raise BuildFailed
    elif (PROJECT / "setup.py").exists():
        ask_backend("develop", tools, output)
    else:
        shutil.copytree(built, SITE_PACKAGES / built.name, dirs_exist_ok=True)
        put_on_path(job["source_folders"])
    return distribution


def build_with_any_tools() -> importlib.metadata.Distribution | None:
    for folder in job["tools"]:
        say(f"--- building the project with {folder}")
        try:
            return build(ROOT / folder)
        except BuildFailed:
            continue
    if job["must_build"]:
        sys.exit(1)
    if job["name"]:
        uninstall(job["name"])
    put_on_path(job["source_folders"])
    return None


def missing_dependencies(project: importlib.metadata.Distribution) -> list[str]:
    offered = project.metadata.get_all("Provides-Extra") or []
    tiers = ([extra for extra in offered if canonicalize_name(extra) in tier] for tier in job["extra_tiers"])
    extras = {*job["extras"], *next(filter(None, tiers), [])}
    name = canonicalize_name(project.metadata["Name"])
    while True:
        requirements = applicable(project.requires or [], extras)
        own = {extra for each in requirements if canonicalize_name(each.name) == name for extra in each.extras}
        if own <= extras:
            others = [each for each in requirements if canonicalize_name(each.name) != name]
            return unsatisfied(others, SITE_PACKAGES, job["pinned"])
        extras |= own


def main() -> dict[str, Any]:
    try:
        project = build_with_any_tools()
    except ToolsMissing as missing:
        return {"missing_tools": missing.args}
    if project and (dependencies := missing_dependencies(project)):
        return {"missing_dependencies": dependencies}
    put_on_path(job["local_packages"])
    # A patched file can have the size and the second of the old one, so only its hash tells them apart.
    compile_folder(PROJECT, PycInvalidationMode.CHECKED_HASH, NOT_COMPILED)
    installed = distributions(SITE_PACKAGES)
    if project:
        installed[canonicalize_name(project.metadata["Name"])] = project
    return {
        "name": project.metadata["Name"] if project else None,
        "interpreter": f"{platform.python_implementation()} {platform.python_version()}",
        "installed": {name: describe(each) for name, each in installed.items()},
    }


def rebuild() -> None:
    """Nothing can be installed now, so a missing tool is a failure."""
    try:
        build_with_any_tools()
    except ToolsMissing as missing:
        sys.exit(f"the build needs tools that are not installed: {', '.join(missing.args)}")


if __name__ == "__main__":
    if "--again" in sys.argv:
        rebuild()
    else:
        report(main())
