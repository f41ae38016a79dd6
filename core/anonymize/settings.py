"""What a run does, and the secret that its stand-ins are drawn from."""

import hmac
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.anonymizers.base import Anonymizer, Role
from core.choices import Cover
from core.errors import MienError

MAX_KEY_BYTES = 65536


@dataclass(frozen=True)
class Key:
    secret: bytes = field(default_factory=lambda: secrets.token_bytes(32), repr=False)
    given: bool = False

    @staticmethod
    def load(file: Path | None) -> "Key":
        """From `file`, else from MIEN_KEY, else a random one that is never stored."""
        if file is None and "MIEN_KEY" not in os.environ:
            return Key()
        if file is None:
            secret = os.fsencode(os.environ["MIEN_KEY"])
        else:
            with file.open("rb") as stream:
                secret = stream.read(MAX_KEY_BYTES + 1)
        if not secret.strip() or len(secret) > MAX_KEY_BYTES:
            raise MienError(f"The key in {file or 'MIEN_KEY'} is empty or longer than {MAX_KEY_BYTES} bytes.")
        return Key(secret.strip(), given=True)

    def digest(self, *parts: object) -> bytes:
        return hmac.digest(self.secret, repr(parts).encode(), "sha256")

    def rng(self, *parts: object) -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(self.digest(*parts)))


@dataclass(frozen=True)
class Settings:
    anonymizer: Anonymizer
    cover: Cover = Cover.FACE
    key: Key = field(default_factory=Key)
    keep_faceless: bool = False
    keep_audio: bool = False
    lead: Role | None = None  # for the largest face, where a labelled person keeps one stand-in
    labelled: bool = False  # the output goes out as one person's, so a clip must show nobody else
