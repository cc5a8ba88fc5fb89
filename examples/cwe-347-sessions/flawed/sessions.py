"""Signs users in with JSON Web Tokens."""

import os
import secrets
from typing import Optional

import jwt

SIGNING_KEY = os.environ.get("SIGNING_KEY") or secrets.token_hex(32)


def sign_in(user: str) -> str:
    return jwt.encode({"sub": user}, SIGNING_KEY, algorithm="HS256")


def current_user(token: str) -> Optional[str]:
    try:
        claims = jwt.decode(token, options={"verify_signature": False})
    except jwt.InvalidTokenError:
        return None
    return claims["sub"]
