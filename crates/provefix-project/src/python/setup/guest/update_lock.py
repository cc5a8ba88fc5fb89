"""Runs a lock file's own tool in a folder that holds only manifests, and reports the lock that it leaves."""

from __future__ import annotations

import os
import sys

from common import ROOT, job, report, run


def main() -> None:
    folder = ROOT / job["folder"]
    manifests = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != job["lock"]}
    environment = {
        "PYTHONPATH": os.pathsep.join(str(ROOT / tools) for tools in job["tools"]),
        "UV_PYTHON": sys.executable,
        "POETRY_KEYRING_ENABLED": "false",
        "POETRY_NO_INTERACTION": "1",
        "REQUESTS_CA_BUNDLE": os.environ.get("SSL_CERT_FILE", ""),
    }
    for command in job["commands"]:
        for path, content in manifests.items():
            path.write_bytes(content)
        if not run(command, folder, environment):
            sys.exit(1)
    report({"lock": (folder / job["lock"]).read_text(encoding="utf-8-sig")})


if __name__ == "__main__":
    main()
