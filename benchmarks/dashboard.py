"""From a user's action to the redrawn page, in Chromium: `python -m benchmarks.dashboard DATA` while `mien app` runs.

DATA is as for benchmarks.speed.
"""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer
from playwright.sync_api import Page, sync_playwright

from .footage import makers

IDLE = "document.querySelector('[data-test-script-state=notRunning]')"
SHOWN = "document.querySelector('[data-testid=stImage] img')"
ALTERED = "document.querySelectorAll('[data-testid=stImage] img')[2]"


def seconds(page: Page, act: Callable[[], object], done: str) -> float:
    started = time.perf_counter()
    act()
    page.wait_for_function(f"({done}) && {IDLE}")
    return time.perf_counter() - started


def uploads(page: Page, address: str, data: Path) -> None:
    for name, make in makers(data).items():
        with tempfile.TemporaryDirectory() as folder:
            make(Path(folder))
            page.goto(address)
            (chooser := page.locator("input[type=file]")).wait_for(state="attached")
            upload = partial(chooser.set_input_files, sorted(Path(folder).iterdir())[:60])
            took = seconds(page, upload, "document.querySelector('[class*=st-key-download-] button')")
        print(f"Upload to download, {name.replace('1,000', '60')}: {took:.1f} s", flush=True)


def main(data: Path, port: int = 8501) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for path in (
            "",
            "anonymize",
            "attributes",
            "data",
            "scores",
            "training",
            "tradeoff",
            "generalization",
            "ranking",
        ):
            visits = [
                seconds(
                    page,
                    partial(page.goto, f"http://127.0.0.1:{port}/{path}"),
                    "document.querySelector('h1')",
                )
                for _ in range(2)
            ]
            print("/{}: {:.2f} s at first, then {:.2f} s".format(path, *visits))
        page.get_by_role("slider").focus()
        moves = []
        for k in range(13, 28):
            page.wait_for_timeout(700)
            moves.append(
                seconds(
                    page,
                    lambda: page.keyboard.press("ArrowRight"),
                    f"document.body.textContent.includes('these {k} alone')",
                )
            )
        print(f"A move of the k slider: median {statistics.median(moves):.2f} s, worst {max(moves):.2f} s")

        page.get_by_role("link", name="Anonymize").click()
        page.get_by_role("button", name="Try a sample").hover()
        print(
            f"Six faces: {seconds(page, page.get_by_role('button', name='Try a sample').click, SHOWN):.2f} s"
        )
        changed = f"{SHOWN}.src != '{page.evaluate(f'{SHOWN}.src')}'"
        print(
            f"A new stand-in: {seconds(page, page.get_by_role('button', name='New stand-in').click, changed):.2f} s"
        )

        page.get_by_role("link", name="Attributes").click()
        page.get_by_text("Replace the identity").click()
        page.wait_for_function(ALTERED)
        page.get_by_role("slider").focus()
        moves = []
        for key in ["ArrowLeft", "ArrowRight"] * 4:
            page.wait_for_timeout(900)
            changed = f"{ALTERED}.src != '{page.evaluate(f'{ALTERED}.src')}'"
            moves.append(seconds(page, partial(page.keyboard.press, key), changed))
        print(
            f"A move of the intensity slider: median {statistics.median(moves):.2f} s, worst {max(moves):.2f} s"
        )
        uploads(page, f"http://127.0.0.1:{port}/anonymize", data)


if __name__ == "__main__":
    typer.run(main)
