"""Timing a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Container
from pathlib import Path

MIEN = Path(sys.executable).with_name("mien")


def timed(
    command: list[str | Path], home: Path | None = None, exits: Container[int] = (0,)
) -> tuple[float, float]:
    """Seconds and peak megabytes, by default with an empty workspace."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=log, stderr=log, env=os.environ | {"MIEN_HOME": str(home or empty)}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        printed = log.read()
        if os.waitstatus_to_exitcode(status) not in exits or b"Error" in printed:
            sys.exit(f"{command[0]} failed: {printed[-500:]!r}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
