"""Serves the text files of a folder."""

from filebox.store import names, preview, read

__all__ = ["names", "preview", "read"]
