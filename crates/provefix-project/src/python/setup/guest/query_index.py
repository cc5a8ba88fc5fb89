"""Lists the releases of a package, or describes one of them. Nothing that the index offers is run."""

from __future__ import annotations

import contextlib
import email
import hashlib
import re
from typing import Any
from urllib.parse import urldefrag

from common import job, report
from index_client import Link, download, fetch, links, members, run_quietly
from installed import needs
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename
from packaging.version import Version

METADATA = re.compile(r"[^/]+(\.dist-info/METADATA|/PKG-INFO)")
TAGS = set(sys_tags())


def by_version() -> dict[Version, list[Link]]:
    files: dict[Version, list[Link]] = {}
    for link in links(job["name"]):
        with contextlib.suppress(ValueError):
            files.setdefault(Version(link.version), []).append(link)
    return files


def is_usable(link: Link) -> bool:
    with contextlib.suppress(ValueError):
        fits = not link.filename.endswith(".whl") or not TAGS.isdisjoint(parse_wheel_filename(link.filename)[3])
        return fits and "data-yanked" not in link.attributes
    return False


def metadata(link: Link) -> bytes:
    if {"data-core-metadata", "data-dist-info-metadata"} & set(link.attributes):
        with contextlib.suppress(OSError):
            return fetch(urldefrag(link.address).url + ".metadata")[0]
    return next((content for name, _, content in members(download(link)) if METADATA.fullmatch(name)), b"")


def sha256(link: Link) -> str:
    algorithm, _, given = urldefrag(link.address).fragment.partition("=")
    is_given = algorithm == "sha256" and re.fullmatch(r"[0-9a-fA-F]{64}", given)
    return given.lower() if is_given else hashlib.sha256(download(link)).hexdigest()


def details(files: list[Link]) -> dict[str, Any]:
    best = max(files, key=lambda link: (is_usable(link), link.filename.endswith(".whl")))
    headers = email.message_from_string(metadata(best).decode(errors="replace"))
    return {
        "needs": needs(headers.get_all("Requires-Dist", []), headers.get_all("Provides-Extra", [])),
        "python": headers.get("Requires-Python", ""),
        "hashes": [sha256(link) for link in files],
    }


def main() -> None:
    files = by_version()
    if job["version"]:
        release = files.get(Version(job["version"]))
        report({"answer": release and details(release)})
        return
    usable = [(version, next(filter(is_usable, files[version]), None)) for version in sorted(files)]
    pythons = [(str(version), link.attributes.get("data-requires-python", "")) for version, link in usable if link]
    report({"answer": [{"version": version, "python": python} for version, python in pythons]})


if __name__ == "__main__":
    run_quietly(main)
