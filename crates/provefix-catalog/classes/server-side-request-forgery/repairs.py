import ipaddress
import socket
import urllib.parse
import urllib.request
from typing import Any

import requests


def _public(url: str) -> str:
    """Return `url`, unless its host has an address that is not on the public internet."""
    for *_, (address, *_) in socket.getaddrinfo(urllib.parse.urlsplit(url).hostname, None):
        if not ipaddress.ip_address(address).is_global:
            raise ValueError("%s is not a public address" % url)
    return url


class _PublicOnly(urllib.request.BaseHandler):
    """Sees each request before it is sent, those that follow a redirect too."""

    def default_open(self, request: urllib.request.Request) -> None:
        _public(request.full_url)


class _PublicSession(requests.Session):
    """Sees each request before it is sent, those that follow a redirect too."""

    def send(self, request: Any, **options: Any) -> Any:
        _public(request.url)
        return super().send(request, **options)
