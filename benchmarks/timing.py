"""Timing a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MIEN = Path(sys.executable).with_name("mien")


def timed(command: list[str | Path]) -> tuple[float, float]:
    """Seconds and peak megabytes, with an empty workspace."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | {"MIEN_HOME": home})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            sys.exit(f"{command[0]} failed: {log.read()[-500:]!r}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
