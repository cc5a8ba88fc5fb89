"""Keeps a shopping cart in a cookie."""

import base64
import json


def to_cookie(cart: dict[str, int]) -> str:
    return base64.b64encode(json.dumps(cart).encode()).decode()


def from_cookie(cookie: str) -> dict[str, int]:
    return json.loads(base64.b64decode(cookie)) if cookie else {}
