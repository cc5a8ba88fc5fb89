"""Whoever knows a public key must not be able to use it as an HMAC secret."""

import jwt
import pytest

SSH_TYPES = ["ssh-ed25519", "ssh-rsa", "ssh-dss", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"]
PEM_LABELS = ["CERTIFICATE", "TRUSTED CERTIFICATE", "PUBLIC KEY", "RSA PUBLIC KEY", "SSH2 PUBLIC KEY", "X509 CRL"]
KEYS = [
    *(f"{kind} AAAA" for kind in [*SSH_TYPES, "other-cert-v01@openssh.com"]),
    *(f"-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n" for label in PEM_LABELS),
]


@pytest.mark.parametrize("key", KEYS)
def test_a_public_key_is_no_secret(key: str) -> None:
    with pytest.raises(jwt.InvalidKeyError):
        jwt.encode({"user": "ann"}, key, algorithm="HS256")


@pytest.mark.parametrize("secret", ["secret", "two words"])
def test_an_ordinary_secret_signs(secret: str) -> None:
    token = jwt.encode({"user": "ann"}, secret, algorithm="HS256")
    assert jwt.decode(token, secret, algorithms=["HS256"]) == {"user": "ann"}
