from playwright.sync_api import expect

from mien.core.datasets.store import load_dataset
from mien.core.jobs.runs import create_run
from mien.core.jobs.status import State


def test_the_recorded_study_opens_full_and_exports(visit):
    page = visit("tradeoff")
    expect(page.get_by_text("Recorded by Mien")).to_be_visible()
    page.locator(".scatterlayer .point").nth(1).click(force=True)
    expect(page.get_by_role("combobox", name="Method")).to_have_value("Mien, portrait")
    page.get_by_role("link", name="Generalization", exact=True).click()
    expect(page.get_by_text("London has only two expressions")).to_be_visible()
    expect(page.get_by_text("Published, not measured here")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("Guessing reads")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert "<h2>London</h2>" in download.value.path().read_text(encoding="utf-8")


def test_a_job_starts_shows_its_device_and_can_be_cancelled(no_lpips, visit):
    job = create_run("stopped", load_dataset("demo"))
    page = visit("training")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Running on")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled")).to_be_visible()
    assert job.status().state is State.CANCELLED
