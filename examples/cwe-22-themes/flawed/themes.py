"""Installs the themes that users upload as tar files."""

import os
import tarfile


def install(bundle: str, folder: str) -> list[str]:
    """Unpack a theme, and return its style sheets."""
    with tarfile.open(bundle) as archive:
        archive.extractall(folder)
    return style_sheets(folder)


def style_sheets(folder: str) -> list[str]:
    return sorted(name for name in os.listdir(folder) if name.endswith(".css"))
