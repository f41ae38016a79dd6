"""Ways in. Mien's modules import each other from this folder, as they do under Streamlit."""

import pickle
import sys
from pathlib import Path

if str(Path(__file__).parent) not in sys.path:
    sys.path.insert(0, str(Path(__file__).parent))


def main() -> None:
    """The console script."""
    from cli import main as run

    run()


def run_pickled(task: bytes) -> object:
    """A task on a cluster's worker."""
    work, item = pickle.loads(task)
    return work(item)
