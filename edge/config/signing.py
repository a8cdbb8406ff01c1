"""Ed25519 keys and signatures."""

import base64
import os
import re
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from edge.errors import ConfigError

_PREFIX = "ed25519:"
# So that nothing else signed with the same key can pass for a config.
_CONTEXT = b"drawpoint config 1\n"
_MAX_KEY_BYTES = 4096


def check_public_key(text: str) -> str:
    if not re.fullmatch(_PREFIX + "[A-Za-z0-9+/]{43}=", text):
        raise ValueError(f"a public key is {_PREFIX} and 44 characters, as `drawpoint init` prints")
    return text


def public_key(key: Ed25519PrivateKey) -> str:
    return _PREFIX + base64.b64encode(key.public_key().public_bytes_raw()).decode()


def create_key(path: Path) -> Ed25519PrivateKey:
    """Readable by its owner only. An existing file is never overwritten."""
    key = Ed25519PrivateKey.generate()
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(pem)
    return key


def load_key(path: Path) -> Ed25519PrivateKey:
    """Raises ConfigError."""
    try:
        with path.open("rb") as file:
            key = serialization.load_pem_private_key(file.read(_MAX_KEY_BYTES), None)
    except OSError as error:
        raise ConfigError(f"cannot read the signing key {path}: {error.strerror}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise ConfigError(f"{path} is not an unencrypted Ed25519 private key in PEM")
    return key


def sign(key: Ed25519PrivateKey, text: str) -> str:
    return base64.b64encode(key.sign(_CONTEXT + text.encode())).decode()


def is_signed_by(key: str, text: str, signature: str) -> bool:
    try:
        verifier = Ed25519PublicKey.from_public_bytes(base64.b64decode(key.removeprefix(_PREFIX)))
        verifier.verify(base64.b64decode(signature), _CONTEXT + text.encode())
    except (InvalidSignature, ValueError):
        return False
    return True
