"""The secret that stand-ins and shared ids are drawn from."""

import hmac
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mien.core.base.errors import MienError

MAX_KEY_BYTES = 65536


@dataclass(frozen=True)
class Key:
    secret: bytes = field(default_factory=lambda: secrets.token_bytes(32), repr=False)
    given: bool = False

    @staticmethod
    def of(secret: Key | str | bytes | None, source: object = "The key") -> Key:
        """Without a secret, MIEN_KEY, or else a random one that is never stored."""
        if secret is None:
            return Key.of(os.environ["MIEN_KEY"], "MIEN_KEY") if "MIEN_KEY" in os.environ else Key()
        if isinstance(secret, Key):
            return secret
        secret = os.fsencode(secret)
        if not secret.strip() or len(secret) > MAX_KEY_BYTES:
            raise MienError(f"{source} is empty or longer than {MAX_KEY_BYTES} bytes.")
        return Key(secret.strip(), given=True)

    @staticmethod
    def load(file: Path | None) -> Key:
        if file is None:
            return Key.of(None)
        with file.open("rb") as stream:
            return Key.of(stream.read(MAX_KEY_BYTES + 1), f"The key in {file}")

    def digest(self, *parts: object) -> bytes:
        return hmac.digest(self.secret, repr(parts).encode(), "sha256")

    def rng(self, *parts: object) -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(self.digest(*parts)))
