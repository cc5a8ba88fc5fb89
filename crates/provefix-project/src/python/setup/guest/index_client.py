"""Reads the user's indexes (PEP 503), and the archives that they offer."""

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
import urllib.error
import urllib.request
import zipfile
from pathlib import Path
from typing import Callable, Iterator, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from common import job, say
from packaging.utils import canonicalize_name

SOURCE = re.compile(r"(.+)-([^-]+)\.(?:tar\.gz|tgz|tar\.bz2|tar\.xz|zip)")
WHEEL = re.compile(r"([^-]+)-([^-]+)-.+\.whl")


class Link(NamedTuple):
    address: str
    version: str
    attributes: dict[str, str]

    @property
    def filename(self) -> str:
        return filename_of(self.address)


class Anchors(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.anchors: list[dict[str, str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and dict(attrs).get("href"):
            self.anchors.append({name: value or "" for name, value in attrs})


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


def filename_of(address: str) -> str:
    return unquote(urlsplit(address).path).rpartition("/")[2]


def anchors(page: str) -> list[dict[str, str]]:
    parts = urlsplit(page)
    folder = Path(unquote(parts.path))
    if parts.scheme in ("", "file") and folder.is_dir():
        return [{"href": file.as_uri()} for file in sorted(folder.iterdir())]
    body, address = fetch(page)
    parser = Anchors()
    parser.feed(body.decode(errors="replace"))
    return [{**anchor, "href": urljoin(address, anchor["href"])} for anchor in parser.anchors]


def links(name: str) -> list[Link]:
    """The files of a package, in the order of asking. An index that fails is an error only if no other has any."""
    found, failure = [], None
    for page in [*job["find_links"], *(f"{index.rstrip('/')}/{name}/" for index in job["indexes"])]:
        try:
            for anchor in anchors(page):
                filename = filename_of(anchor["href"])
                match = WHEEL.fullmatch(filename) or SOURCE.fullmatch(filename)
                if match and canonicalize_name(match[1]) == name:
                    found.append(Link(anchor["href"], match[2], anchor))
        except (OSError, ValueError) as error:
            say(f"{page}: {error}")
            is_missing = isinstance(error, urllib.error.HTTPError) and error.code == 404
            failure = failure if is_missing or not page.startswith("http") else error
    if failure and not found:
        raise failure
    return found


def download(link: Link) -> bytes:
    address, fragment = urldefrag(link.address)
    archive, _ = fetch(address)
    algorithm, _, expected = fragment.partition("=")
    if algorithm in hashlib.algorithms_guaranteed and hashlib.new(algorithm, archive).hexdigest() != expected.lower():
        raise ValueError(f"the download does not have the {algorithm} hash that the index gives")
    return archive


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


def run_quietly(main: Callable[[], None]) -> None:
    try:
        main()
    except Exception as error:  # A traceback would be printed with its credentials.
        say(str(error))
        sys.exit(1)
