"""Keeps a shopping cart in a cookie."""

import base64
import pickle


def to_cookie(cart: dict[str, int]) -> str:
    return base64.b64encode(pickle.dumps(cart)).decode()


def from_cookie(cookie: str) -> dict[str, int]:
    return pickle.loads(base64.b64decode(cookie)) if cookie else {}
