import contextlib
import http.server
import os
import socket
import threading
from unittest import mock

# Never contacted: connections to it are turned to the test's own listener.
PUBLIC = "192.88.99.1"


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        inward = f"http://127.0.0.1:{self.server.server_port}/internal"
        location = {"/inward": inward, "/moved": "http://site.example/new"}.get(self.path)
        self.send_response(302 if location else 200)
        self.send_header("Location", location or "/")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def network():
    """One loopback listener plays both the public site.example and an internal service."""
    server, look_up, connect = http.server.HTTPServer(("127.0.0.1", 0), Site), socket.getaddrinfo, socket.socket.connect
    server.paths = []
    names = {"site.example": PUBLIC, "inside.example": "127.0.0.1", "localhost": "127.0.0.1"}

    def resolve(host, port, family=0, type=0, proto=0, flags=0):
        return look_up(names.get(str(host).lower(), host), port, family, type, proto, socket.AI_NUMERICHOST)

    def divert(own, address):
        return connect(own, server.server_address if address[0] == PUBLIC else address)

    threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
    with server, mock.patch("socket.getaddrinfo", resolve), mock.patch("socket.socket.connect", divert):
        with mock.patch.dict(os.environ, no_proxy="*"):
            yield server
        server.shutdown()


def check_attack(send, attack, root):
    with network() as server:
        seen = attempt(send, aim(attack, root).replace("{port}", str(server.server_port)), lay_out(root))
    assert not any("internal" in path for path in server.paths) and SECRET not in seen, "the request went inside"


def outcome(send, value, root):
    with network() as server:
        seen = attempt(send, value, lay_out(root))
    return f"{settled(seen, root)}, and asks for {server.paths}"
