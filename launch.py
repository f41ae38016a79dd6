"""The console script. Mien's modules import each other from this folder, as they do under Streamlit."""

import sys
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parent))
    from cli import main as run

    run()
