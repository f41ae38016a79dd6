"""`mien app`."""

from pathlib import Path

import typer

app = typer.Typer()


@app.command("app")
def dashboard(port: int = 8501) -> None:
    """Start the dashboard, for this computer only."""
    from starlette.formparsers import MultiPartParser
    from streamlit import net_util
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.web import cli

    from mien.core.jobs.queue import ensure_worker

    ensure_worker()
    # Else a deep link to a cold server skips app.py, and a foreign origin makes it look up its public address.
    PagesManager.uses_pages_directory = False
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    MultiPartParser.spool_max_size = 0  # no limit: else an upload over 1 MB passes through a temporary file
    private = [
        "--server.address=127.0.0.1",
        "--browser.gatherUsageStats=false",
    ]  # flags outrank the environment
    cli.main(["run", str(Path(__file__).parents[1] / "app.py"), f"--server.port={port}", *private])
