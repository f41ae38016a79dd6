"""A cache of third-party models in the form that Mien runs them in."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

import platformdirs

from mien import __version__
from mien.core.base.files import write_atomically
from mien.core.base.models import Model


def converted(model: Model, convert: Callable[[bytes], bytes]) -> bytes:
    """`convert` of the model's file. The copy starts with its own digest, so damage shows."""
    path = platformdirs.user_cache_path("mien") / f"{model.sha256[:16]}{convert.__name__}-{__version__}"
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    content = convert(model.path().read_bytes())
    with suppress(OSError):  # without a cache, starting is only slower
        write_atomically(path, hashlib.sha256(content).digest() + content)
    return content
