"""Questions about installed distributions."""

from __future__ import annotations

import importlib.metadata
import sysconfig
from pathlib import Path
from typing import Any, Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

SITE_PACKAGES = Path(sysconfig.get_path("purelib"))


def distributions(*folders: Path) -> dict[str, importlib.metadata.Distribution]:
    found = importlib.metadata.distributions(path=[str(folder) for folder in folders])
    return {canonicalize_name(each.metadata["Name"]): each for each in found if each.metadata["Name"]}


def applicable(lines: Iterable[str], extras: Iterable[str]) -> list[Requirement]:
    """The requirements whose markers hold here, without those markers."""
    requirements = []
    for line in lines:
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            # Old releases have versions such as `>=1.0.*`. The name still tells what is needed.
            name, _, marker = line.partition(";")
            name = name.translate(str.maketrans("<>=!~(", "      ")).split()[0]
            requirement = Requirement(f"{name};{marker}" if marker else name)
        marker_holds = requirement.marker.evaluate if requirement.marker else lambda _: True
        if any(marker_holds({"extra": extra}) for extra in ["", *extras]):
            requirement.marker = None
            requirements.append(requirement)
    return requirements


def needs(lines: list[str], offered: list[str]) -> list[dict[str, Any]]:
    """The requirements that can hold here, each with those of the `offered` extras that it takes to hold."""
    found = []
    for line in lines:
        always = applicable([line], [])
        extras = [] if always else [extra for extra in offered if applicable([line], [extra])]
        for each in always or applicable([line], extras):
            asked = {"specifier": str(each.specifier), "extras": sorted(map(canonicalize_name, each.extras))}
            found.append({"name": canonicalize_name(each.name), **asked, "only_for": [*map(canonicalize_name, extras)]})
    return found


def describe(distribution: importlib.metadata.Distribution) -> dict[str, Any]:
    return {
        "version": distribution.version,
        "needs": needs(distribution.requires or [], distribution.metadata.get_all("Provides-Extra") or []),
        "plugin": any(entry.group == "pytest11" for entry in distribution.entry_points),
    }


def unsatisfied(requirements: list[Requirement], folder: Path, pinned: Iterable[str] = ()) -> list[str]:
    """Any version of a `pinned` distribution will do."""
    present = distributions(folder)

    def satisfied(requirement: Requirement) -> bool:
        name = canonicalize_name(requirement.name)
        if name not in present:
            return False
        for_extras = applicable(present[name].requires or [], requirement.extras) if requirement.extras else []
        return all(canonicalize_name(each.name) in present for each in for_extras) and (
            name in pinned
            or not requirement.specifier
            or requirement.specifier.contains(present[name].version, prereleases=True)
        )

    return sorted({str(requirement) for requirement in requirements if not satisfied(requirement)})


def uninstall(name: str) -> None:
    """Removes a released copy of the project that came in as a dependency, and would be imported in its place."""
    distribution = distributions(SITE_PACKAGES).get(canonicalize_name(name))
    files = [SITE_PACKAGES / file for file in (distribution.files if distribution else None) or []]
    for file in files:
        for path in [file, *file.parent.glob(f"__pycache__/{file.stem}.*.pyc")]:
            path.unlink(missing_ok=True)
    folders = {folder for file in files for folder in [file.parent / "__pycache__", *file.parents]}
    for folder in sorted(folders, reverse=True):
        if SITE_PACKAGES in folder.parents and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
