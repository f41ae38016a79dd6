"""The folder that holds all that a user makes. It holds biometrics, so only its owner can read it."""

import json
import os
from pathlib import Path

import platformdirs

from mien.core.base.errors import MienError
from mien.core.base.files import write_atomically

FORMAT = 1


def workspace(part: str) -> Path:
    """A folder inside the workspace, made on first use."""
    home = Path(os.environ.get("MIEN_HOME") or platformdirs.user_data_path("mien")).expanduser()
    marker = home / "workspace.json"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if home.stat().st_mode & 0o077:
        home.chmod(0o700)
    if not marker.exists():
        write_atomically(marker, json.dumps({"format": FORMAT}).encode())
    try:
        newer = json.loads(marker.read_bytes())["format"] > FORMAT
    except ValueError, KeyError, TypeError:
        raise MienError(f"{marker} is damaged. It should read {json.dumps({'format': FORMAT})}.") from None
    if newer:
        raise MienError(f"The workspace {home} was made by a newer Mien. Upgrade to open it.")
    (home / part).mkdir(exist_ok=True)
    return home / part
