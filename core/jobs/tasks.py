"""Long work that holds an upload or a key, so it runs in a thread of this process and is never stored."""

import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from mien.core.base.errors import MienError, in_one_line
from mien.core.base.pools import Progress


class _Cancelled(Exception):
    pass


@dataclass(eq=False)
class Task:
    kind: str
    title: str
    dataset: str  # the imported set that it reads, if any
    step: tuple[float, str] = (0, "Starting")  # how far, from 0 to 1, and in words
    result: Any = None
    error: str = ""
    cancelled: bool = False
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        return not self.ended.is_set()

    def cancel(self) -> None:
        self.cancelled = True

    def _progress(self, items: Iterable[Any], total: int, label: str) -> Iterator[Any]:
        for done, item in enumerate(items, 1):
            if self.cancelled:
                raise _Cancelled
            self.step = min(1, done / max(1, total)), f"{label}: {done:,} of {total:,}"
            yield item

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            self.result = work(self._progress)
        except _Cancelled:
            pass
        except Exception as error:
            self.error = in_one_line(error)
            if not isinstance(error, (MienError, OSError)):
                traceback.print_exc()
        finally:
            self.ended.set()


_tasks: list[Task] = []
_lock = threading.Lock()


def start(kind: str, title: str, work: Callable[[Progress], Any], dataset: str = "") -> Task:
    """Asking again for a task that is under way gives that task. A new one clears its kind's old errors."""
    with _lock:
        for task in tasks_of(kind):
            if task.title == title and task.active:
                return task
        _tasks[:] = [task for task in _tasks if task.kind != kind or task.active or task.result is not None]
        _tasks.append(task := Task(kind, title, dataset))
        threading.Thread(target=task._run, args=[work], daemon=False).start()  # it clears up at exit
    return task


def tasks_of(kind: str) -> list[Task]:
    return [task for task in _tasks if task.kind == kind]


def dismiss(task: Task) -> None:
    with _lock:
        _tasks[:] = [other for other in _tasks if other is not task]


def stop_readers(dataset: str) -> None:
    """So that no copy is still written of someone who has withdrawn."""
    for task in [task for task in _tasks if task.dataset.casefold() == dataset.casefold()]:
        task.cancel()
        task.ended.wait()
