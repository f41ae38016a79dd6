"""A job is an item on a shelf. Its status lies beside it, so that any process can show it."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from mien.core.base.choices import Device
from mien.core.base.errors import MienError
from mien.core.base.files import write_atomically
from mien.core.base.shelves import RUNS, STUDIES, Shelf

SHELVES = {shelf.part: shelf for shelf in (RUNS, STUDIES)}


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    FAILED = "failed"


@dataclass
class Status:
    state: State = State.QUEUED
    message: str = ""
    wanted_device: str = Device.AUTO
    device: str = ""
    why_device: str = ""  # where a GPU was passed over
    done: float = 0  # from 0 to 1
    seconds_left: float | None = None
    epochs: list[dict[str, Any]] = field(default_factory=list)
    deaths: int = 0  # times that its process was killed since it last saved progress
    stopping: bool = False  # it was cancelled, and ends its current step

    @property
    def active(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)

    def summary(self) -> str:
        message = f"{self.message} {self.why_device}".strip()
        if self.state is not State.RUNNING:
            return f"{self.state.capitalize()}. {message}".strip()
        if self.stopping:
            return "Stopping. The current step ends first."
        left = "" if self.seconds_left is None else f", about {_duration(self.seconds_left)} left"
        return f"Running on {self.device}: {self.done:.0%}{left}. {message}".strip()


@dataclass(frozen=True)
class Job:
    shelf: Shelf
    name: str

    @property
    def folder(self) -> Path:
        return self.shelf.folder(self.name)

    @property
    def cancel_flag(self) -> Path:
        return self.folder / "cancel"

    def status(self) -> Status:
        try:
            stored = json.loads((self.folder / "status.json").read_bytes())
            return Status(**stored | {"state": State(stored["state"]), "stopping": self.cancel_flag.exists()})
        except OSError, ValueError, TypeError, KeyError:
            return Status(State.FAILED, "Its status could not be read. Resume it to go on.")

    def report(self, status: Status) -> None:
        stored = {key: value for key, value in asdict(status).items() if key != "stopping"}
        write_atomically(self.folder / "status.json", json.dumps(stored).encode())


def all_jobs() -> list[Job]:
    """The oldest first."""
    jobs = [Job(shelf, name) for shelf in SHELVES.values() for name in shelf.names()]
    return sorted(jobs, key=lambda job: job.shelf.version(job.name)[1])


def find_job(name: str) -> Job:
    found = [Job(shelf, name) for shelf in SHELVES.values() if shelf.has(name)]
    if not found:
        raise MienError(f"There is no run or study called {name!r}. `mien jobs list` shows them.")
    return found[0]


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
