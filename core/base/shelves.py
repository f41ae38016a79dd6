"""Named things in the workspace. Each is a folder with a JSON file that holds its name and format."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from mien.core.base.errors import MienError
from mien.core.base.files import write_atomically
from mien.core.base.workspace import FORMAT, workspace

MAX_NAME = 100


@dataclass(frozen=True)
class Shelf:
    part: str
    noun: str

    def folder(self, name: str) -> Path:
        """Any text can be a name, and capitals don't matter."""
        key = name.strip().casefold()
        readable = re.sub(r"[^a-z0-9]+", "-", key).strip("-")[:30]
        return workspace(
            self.part
        ) / f"{readable}-{hashlib.sha256(ascii(key).encode()).hexdigest()[:8]}".lstrip("-")

    def names(self) -> list[str]:
        """Without the damaged ones."""
        return sorted(filter(None, self._names_by_file().values()), key=str.casefold)

    def damaged(self) -> list[Path]:
        return [file for file, name in self._names_by_file().items() if not name]

    def has(self, name: str) -> bool:
        return (self.folder(name) / "about.json").exists()

    def check_free(self, name: str) -> None:
        if not 0 < len(name.strip()) <= MAX_NAME:
            raise MienError(f"The {self.noun} needs a name of 1 to {MAX_NAME} characters.")
        if self.has(name):
            raise MienError(f"The {self.noun} {name!r} exists already. Choose another name, or delete it.")

    @contextmanager
    def making(self, name: str) -> Iterator[Path]:
        """An empty folder for a new item, removed again if the block fails."""
        self.check_free(name)
        shutil.rmtree(self.folder(name), ignore_errors=True)
        try:
            yield self.folder(name)
        except BaseException:
            shutil.rmtree(self.folder(name), ignore_errors=True)
            raise

    def clear_unfinished(self) -> None:
        """What a killed `making` left. The caller sees to it that none is under way."""
        for folder in workspace(self.part).glob("*/"):
            if not (folder / "about.json").exists():
                shutil.rmtree(folder)

    def write(self, name: str, content: dict[str, Any]) -> None:
        about = {"format": FORMAT, "name": name.strip()} | content
        write_atomically(self.folder(name) / "about.json", json.dumps(about, indent=1).encode())

    def read(self, name: str) -> dict[str, Any]:
        return _parsed(self._about(name))

    def version(self, name: str) -> tuple[Path, int]:
        """Changes whenever the item does."""
        return self._about(name), self._about(name).stat().st_mtime_ns

    def delete(self, name: str) -> None:
        about = self._about(name)
        for (
            path
        ) in about.parent.iterdir():  # the description goes last, so that a half-deleted item still shows
            if path != about:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.rmtree(about.parent)

    def _names_by_file(self) -> dict[Path, str]:
        names = {}
        for file in workspace(self.part).glob("*/about.json"):
            with suppress(FileNotFoundError):  # deleted just now
                names[file] = _name_in(file, file.stat().st_mtime_ns)
        return names

    def _about(self, name: str) -> Path:
        if not self.has(name):
            raise MienError(
                f"There is no {self.noun} called {name!r}. There are: {', '.join(self.names()) or 'none'}."
            )
        return self.folder(name) / "about.json"


def _parsed(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except ValueError, TypeError:
        raise MienError(f"{file} is damaged. Restore it, or delete its folder.") from None


@lru_cache(maxsize=1024)
def _name_in(file: Path, modified: int) -> str:
    try:
        return str(_parsed(file)["name"])
    except MienError, KeyError:
        return ""


DEMO = "Demo (synthetic)"
DATASETS = Shelf("datasets", "data set")
LANDMARK_SETS = Shelf("landmark-sets", "landmark set")
RUNS = Shelf("runs", "run")
STUDIES = Shelf("studies", "study")
ATTRIBUTE_MODELS = Shelf("attribute-models", "attribute model")
# An item on these shelves lists its sources under "datasets", and is deleted with any of them.
DERIVED = (LANDMARK_SETS, RUNS, STUDIES, ATTRIBUTE_MODELS)


def damage_notices() -> list[str]:
    return [
        f"One {shelf.noun} is not listed, since {file} is damaged. Restore it, or delete its folder."
        for shelf in (DATASETS, *DERIVED)
        for file in shelf.damaged()
    ]


def is_demo(name: str) -> bool:
    return name.casefold() in (DEMO.casefold(), "demo")


def names_a_dataset(argument: Path) -> bool:
    """A path that exists comes before a set of that name."""
    return not argument.exists() and (is_demo(str(argument)) or DATASETS.has(str(argument)))
