"""Fetches one source distribution from the user's indexes, and repacks its files as a plain tar. Nothing in it runs."""

from __future__ import annotations

import hashlib
import io
import os
import tarfile

from common import ROOT, job
from index_client import SOURCE, Link, download, links, members, run_quietly
from packaging.utils import canonicalize_version


def find_source() -> Link:
    wanted = canonicalize_version(job["version"])
    files = [link for link in links(job["name"]) if canonicalize_version(link.version) == wanted]
    for link in files:
        if SOURCE.fullmatch(link.filename):
            return link
    raise LookupError("the index has only a wheel of it, and no source" if files else "the index does not list it")


def main() -> None:
    archive = download(find_source())
    found = hashlib.sha256(archive).hexdigest()
    if job["sha256"] not in (None, found):
        raise ValueError(f"its SHA-256 is {found}, and not the pinned {job['sha256']}")
    with tarfile.open(ROOT / job["output"], "w") as repacked:
        for name, mode, content in members(archive):
            entry = tarfile.TarInfo(os.path.normpath(name))
            entry.mode, entry.size = mode & 0o777, len(content)
            repacked.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    run_quietly(main)
