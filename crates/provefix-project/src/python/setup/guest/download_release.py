"""Fetches one source distribution from the user's indexes, and repacks its files as a plain tar. Nothing in it runs."""

from __future__ import annotations

import base64
import hashlib
import html.parser
import io
import netrc
import os
import re
import ssl
import sys
import tarfile
import urllib.request
import zipfile
from pathlib import Path
from typing import Iterator
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from common import ROOT, job, say
from packaging.utils import canonicalize_name, canonicalize_version

SOURCE = re.compile(r"(.+)-([^-]+)\.(?:tar\.gz|tgz|tar\.bz2|tar\.xz|zip)")
WHEEL = re.compile(r"([^-]+)-([^-]+)-.+\.whl")


class Links(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.targets += [value for name, value in attrs if tag == "a" and name == "href" and value]


def login(address: str) -> str | None:
    """Credentials go only to the scheme, host and port that the user gave them for."""
    wanted = urlsplit(address)
    for index in map(urlsplit, [*job["indexes"], *job["find_links"]]):
        if (index.scheme, index.hostname, index.port) != (wanted.scheme, wanted.hostname, wanted.port):
            continue
        if index.username:
            return f"{unquote(index.username)}:{unquote(index.password or '')}"
        if "NETRC" in os.environ and (entry := netrc.netrc(os.environ["NETRC"]).authenticators(index.hostname or "")):
            return f"{entry[0]}:{entry[2]}"
    return None


def fetch(address: str) -> tuple[bytes, str]:
    parts = urlsplit(address)
    host = parts.netloc.rpartition("@")[2]
    request = urllib.request.Request(parts._replace(netloc=host).geturl(), headers={"Accept": "text/html, */*;q=0.1"})
    if credentials := login(address):
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(credentials.encode()).decode()}")
    context = ssl.create_default_context()
    if "SSL_CLIENT_CERT" in os.environ:
        context.load_cert_chain(os.environ["SSL_CLIENT_CERT"])
    if {host, parts.hostname} & set(job["trusted_hosts"]):
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    with urllib.request.urlopen(request, timeout=120, context=context) as response:
        return response.read(), response.url


def links(page: str) -> list[str]:
    parts = urlsplit(page)
    if parts.scheme in ("", "file") and Path(unquote(parts.path)).is_dir():
        return [file.as_uri() for file in sorted(Path(unquote(parts.path)).iterdir())]
    try:
        body, address = fetch(page)
    except (OSError, ValueError) as error:
        say(f"{page}: {error}")
        return []
    parser = Links()
    parser.feed(body.decode(errors="replace"))
    return [urljoin(address, target) for target in parser.targets]


def is_release(link: str, kind: re.Pattern[str]) -> bool:
    match = kind.fullmatch(unquote(urlsplit(link).path).rpartition("/")[2])
    wanted = (job["name"], canonicalize_version(job["version"]))
    return match is not None and (canonicalize_name(match[1]), canonicalize_version(match[2])) == wanted


def find_source() -> str:
    has_wheel = False
    for page in [*job["find_links"], *(f"{index.rstrip('/')}/{job['name']}/" for index in job["indexes"])]:
        for link in links(page):
            if is_release(link, SOURCE):
                return link
            has_wheel = has_wheel or is_release(link, WHEEL)
    raise LookupError("the index has only a wheel of it, and no source" if has_wheel else "the index does not list it")


def members(archive: bytes) -> Iterator[tuple[str, int, bytes]]:
    """The regular files, and the links to them as copies."""
    if archive.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.external_attr >> 16, zipped.read(entry)
        return
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            try:
                file = tar.extractfile(member)
            except KeyError:
                say(f"left out {member.name}, a link to nothing in the archive")
                continue
            if file:
                yield member.name, member.mode, file.read()


def main() -> None:
    address, fragment = urldefrag(find_source())
    archive, _ = fetch(address)
    algorithm, _, expected = fragment.partition("=")
    if algorithm in hashlib.algorithms_guaranteed and hashlib.new(algorithm, archive).hexdigest() != expected.lower():
        raise ValueError(f"the download does not have the {algorithm} hash that the index gives")
    with tarfile.open(ROOT / job["output"], "w") as repacked:
        for name, mode, content in members(archive):
            entry = tarfile.TarInfo(os.path.normpath(name))
            entry.mode, entry.size = mode & 0o777, len(content)
            repacked.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    try:
        main()
    except Exception as error:  # A traceback would be printed with its credentials.
        say(str(error))
        sys.exit(1)
