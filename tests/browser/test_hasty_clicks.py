"""Clicks that come twice, or before the page has caught up. The pauses are the user's: no result rests on them."""

import io
import zipfile
from contextlib import suppress

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from mien.core.analysis.landmark_sets import LandmarkSet, save_landmark_set
from mien.core.base.shelves import LANDMARK_SETS, RUNS, STUDIES
from mien.core.datasets.store import load_dataset
from mien.core.jobs.queue import worker_lock
from mien.core.jobs.runs import create_run
from mien.core.jobs.status import Job, State
from tests.browser.test_anonymize_page import as_upload, download, drag
from tests.footage import head, scene, write_clip

PAUSES = (0, 300, 700)  # milliseconds; 0 is a double click


def button(page, label):
    return page.get_by_role("button", name=label, exact=True)


def click_twice(target, pause):
    """The second click hits whatever has come to lie at that spot."""
    target.click(trial=True)
    x, y, width, height = target.bounding_box().values()
    if not pause:
        return target.page.mouse.dblclick(x + width / 2, y + height / 2, delay=30)
    target.page.mouse.click(x + width / 2, y + height / 2)
    target.page.wait_for_timeout(pause)
    target.page.mouse.click(x + width / 2, y + height / 2)


def choose(page, label, option):
    for _ in range(20):  # the list closes when the page scrolls, as it does while an expander opens
        page.get_by_role("combobox", name=label).click()
        with suppress(PlaywrightTimeout):
            return page.get_by_role("option", name=option).click(timeout=2000)
    pytest.fail(f"{label} does not offer {option}")


def caught_up(page):
    """Clicks are served in order, so once a later one shows its effect, all before it are done."""
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("Guessing reads")).to_be_visible()


def photo(page):
    return np.array(Image.open(download(page, "Download this photo")))


@pytest.fixture
def uploaded(visit, group):
    page = visit("anonymize")
    page.locator("input[type=file]").set_input_files(as_upload("a.png", group))
    expect(page.get_by_text("Faces: 6 redrawn")).to_be_visible()
    return page


@pytest.fixture
def no_worker():
    """Jobs stay queued."""
    with worker_lock():
        yield


def test_a_face_that_is_anonymized_again_stays_so_and_downloads_so(uploaded):
    page, anonymized = uploaded, photo(uploaded)
    for pause in PAUSES:
        click_twice(button(page, "Leave it visible"), pause)
        assert not np.array_equal(photo(page), anonymized)
        button(page, "Anonymize it again").click()
        page.wait_for_timeout(pause)
        assert np.array_equal(photo(page), anonymized)
        button(page, "Leave it visible").click()
        click_twice(button(page, "Anonymize it again"), pause)
        assert np.array_equal(photo(page), anonymized)


def test_a_download_is_of_the_settings_on_screen(visit, group):
    page = visit("anonymize")
    page.locator("input[type=file]").set_input_files([as_upload(name, group) for name in ("a.png", "b.png")])
    expect(page.get_by_text("Faces: 12 redrawn")).to_be_visible()
    seen = [photo(page)]
    choose(page, "Method", "Blur")
    seen.append(photo(page))
    choose(page, "Method", "Invented person")
    assert np.array_equal(photo(page), seen[0])
    page.get_by_role("slider").press("End")
    seen.append(photo(page))
    assert len({pixels.tobytes() for pixels in seen}) == 3
    page.get_by_text("Everything: portraits").click()
    archive = zipfile.ZipFile(download(page, "Download all"))
    assert [Image.open(archive.open(name)).size for name in archive.namelist()] == [(384, 384)] * 12


def test_a_clip_downloads_without_the_sound_that_was_just_dropped(visit, tmp_path):
    def has_sound():
        with av.open(io.BytesIO(download(page, "Download this video").read_bytes())) as clip:
            return bool(clip.streams.audio)

    page = visit("anonymize")
    source = write_clip(tmp_path / "visit.mkv", [scene((head(), 60))] * 10, sound=True)
    page.locator("input[type=file]").set_input_files(source)
    for kept in (True, False):
        page.get_by_text("Keep the sound").click()
        assert has_sound() is kept


def test_an_altered_face_downloads_with_the_identity_that_was_just_replaced(visit):
    page = visit("attributes")
    choose(page, "Perceived gender", "neutralise")
    recognisable = download(page, "Download").read_bytes()
    targets = [page.get_by_role("checkbox", name="Replace the identity"), button(page, "Download")]
    with page.expect_download() as event:  # this redraw is too quick for two clicks of the mouse
        page.evaluate(
            "([first, second]) => { first.click(); setTimeout(() => second.click(), 10) }",
            [one.element_handle() for one in targets],
        )
    at_once = event.value.path().read_bytes()
    expect(page.get_by_text("this is not anonymization")).to_have_count(0)
    assert at_once == download(page, "Download").read_bytes() != recognisable


def test_every_dragged_box_is_kept_and_a_removal_takes_only_its_own(uploaded):
    page = uploaded

    def covers():
        pixels = photo(page)
        height, width, _ = pixels.shape
        return [(pixels[height // 40, width * (2 * n + 1) // 10] == 128).all() for n in range(5)]

    page.get_by_text("Cover a missed face").click()
    picture = page.locator(".box-picker img")
    unmarked = picture.get_attribute("src")
    drag(page, (0.05, 0.01), (0.15, 0.05))
    drag(page, (0.25, 0.01), (0.35, 0.05), lambda: expect(picture).not_to_have_attribute("src", unmarked))
    for left in (0.45, 0.65, 0.85):
        drag(page, (left, 0.01), (left + 0.1, 0.05))
    assert covers() == [True] * 5
    for removed, pause in enumerate(PAUSES, 1):
        choose(page, "Face", "Face 7")
        click_twice(button(page, "Remove this cover"), pause)
        assert covers() == [False] * removed + [True] * (5 - removed)
    expect(page.get_by_text("left visible")).to_have_count(0)


def stopped_study(name):
    STUDIES.write(name, {"datasets": [], "quick": True, "cluster": None})


@pytest.mark.parametrize(
    "path, shelf, make",
    [
        ("training", RUNS, lambda name: create_run(name, load_dataset("demo"))),
        ("tradeoff", STUDIES, stopped_study),
        ("ranking", LANDMARK_SETS, lambda name: save_landmark_set(name, LandmarkSet([1, 2]))),
    ],
    ids=["run", "study", "landmark set"],
)
def test_a_deletion_names_its_target_says_so_and_takes_no_other(visit, no_worker, path, shelf, make):
    names = ["a *b*", "b", "c", "d"]
    for name in names:
        make(name)
    page = visit(path)
    page.set_viewport_size({"width": 1440, "height": 4000})  # late charts push nothing out of view
    expect(page.get_by_role("link", name="Next:")).to_be_visible()
    for name, pause in zip(names, PAUSES, strict=False):
        page.get_by_test_id("stPopoverButton").filter(has_text="Delete").first.click()
        confirmation = page.get_by_role("button", name="for good")
        assert confirmation.inner_text() == f"Delete the {shelf.noun} “{name}” for good"
        click_twice(confirmation, pause)
        expect(page.get_by_text(f"Deleted the {shelf.noun} “{name[0]}")).to_be_visible()
        page.keyboard.press("Escape")
        expect(confirmation).to_have_count(0)
        page.wait_for_selector("[data-test-script-state=notRunning]")
    caught_up(page)
    assert shelf.names() == ["d"] and not Job(shelf, "d").status().active


@pytest.mark.parametrize(
    "path, shelf, start", [("training", RUNS, "Start training"), ("tradeoff", STUDIES, "Run the study")]
)
def test_a_job_is_started_cancelled_and_resumed_once(visit, no_worker, path, shelf, start):
    page = visit(path)
    for pause in PAUSES:
        click_twice(button(page, start), pause)
        expect(page.get_by_text("Queued.")).to_be_visible()
        for label, state in (("Cancel", "Cancelled."), ("Resume", "Queued."), ("Cancel", "Cancelled.")):
            click_twice(button(page, label), pause)
            expect(page.get_by_text(state)).to_be_visible()
    caught_up(page)
    assert [Job(shelf, name).status().state for name in shelf.names()] == [State.CANCELLED]
