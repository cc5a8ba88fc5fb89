import base64
import hmac
import json

KEY = "a key that only the issuer has, long enough for any hash that it may use"
ALGORITHM = "HS256"
CLAIMS = []


def token(subject, key=KEY, expires=None, **header):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    header = {"alg": ALGORITHM, "typ": "JWT", **header}
    claims = {name: subject for name in ["sub", *CLAIMS] if name not in ("exp", "nbf", "iat", "aud")}
    claims.update({"exp": expires} if expires else {})
    text = encode(json.dumps(header).encode()) + "." + encode(json.dumps(claims).encode())
    if key is None:
        return text + "."
    secret = key if isinstance(key, bytes) else key.encode()
    return text + "." + encode(hmac.new(secret, text.encode(), "sha" + header["alg"][2:]).digest())


def check_attack(send, attack, root):
    folder = lay_out(root)
    forged, honest, junk = (settled(attempt(send, own, folder), root) for own in (attack, token(WORD), "no token"))
    assert forged != honest or honest == junk, "a forged token is as good as a signed one"
