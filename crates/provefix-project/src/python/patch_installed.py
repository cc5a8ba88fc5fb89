"""Writes a patch for a package's source over its installed files, if those are that very source."""

from __future__ import annotations

import hashlib
import importlib.metadata
import json
import sys
from pathlib import Path, PurePosixPath


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    installed = {PurePosixPath(file): Path(file.locate()) for file in importlib.metadata.files(job["package"]) or []}
    folders = {name.parent: place.parent for name, place in installed.items()}
    for path, before, after in job["changes"]:
        source = PurePosixPath(path)
        # A build may drop leading folders such as `src`.
        names = [PurePosixPath(*source.parts[start:]) for start in range(len(source.parts))]
        if before is None:
            places = [folders[name.parent] / name.name for name in names if name.parent in folders]
        else:
            places = [installed[name] for name in names if name in installed]
            places = [place for place in places if hashlib.sha256(place.read_bytes()).hexdigest() == before]
        if not places:
            sys.exit(f"`{path}` is not installed as it is in the source release")
        for compiled in places[0].parent.glob(f"__pycache__/{places[0].stem}.*.pyc"):
            compiled.unlink()
        if after is None:
            places[0].unlink()
        else:
            places[0].write_bytes(bytes.fromhex(after))


if __name__ == "__main__":
    main()
