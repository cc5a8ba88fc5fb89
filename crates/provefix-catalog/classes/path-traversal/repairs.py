import os
import tarfile
from typing import Any, Iterable, Iterator


def _inside(folder: Any, path: Any) -> Any:
    """Return `path`, unless it leads out of `folder`."""
    root = os.path.join(os.path.realpath(folder), "")
    if not (os.path.realpath(path) + os.sep).startswith(root):
        raise ValueError("%r is outside %r" % (path, folder))
    return path


def _join_inside(folder: Any, *names: Any) -> Any:
    """Join as os.path.join does, but let no name climb out of what comes before it."""
    for name in names:
        folder = _inside(folder, os.path.join(folder, name))
    return folder


def _member_inside(member: tarfile.TarInfo, folder: Any) -> tarfile.TarInfo:
    """Return a tar member, unless it or its link would reach outside `folder`."""
    path = _inside(folder, os.path.join(folder, member.name))
    start = os.path.dirname(path) if member.issym() else folder
    _inside(folder, os.path.join(start, member.linkname))
    return member


def _members_inside(members: Iterable[tarfile.TarInfo], folder: Any) -> Iterator[tarfile.TarInfo]:
    """Check each member only when its turn comes, since an earlier one may have made a link."""
    return (_member_inside(member, folder) for member in members)
