from playwright.sync_api import expect

from core.analysis.landmark_sets import find_landmark_set
from core.models import ASSETS


def test_a_deep_link_to_a_cold_server_opens_on_real_scores(visit):
    page = visit("scores?versus=London+(recorded)")
    expect(page.get_by_text("Recorded with Mien")).to_have_count(2)
    expect(page.get_by_role("link", name="Data sets")).to_be_visible()
    expect(page.locator(".mark-rect.role-mark path")).to_have_count(4 * 68)


def test_import_rank_and_save(visit):
    page = visit("data")
    page.get_by_label("Folder, zip or manifest").fill(str(ASSETS / "demo"))
    page.get_by_label("Name", exact=True).fill("*mine*")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("96 photos of 12 people")).to_be_visible()
    page.get_by_role("link", name="Ranking").click()
    page.get_by_role("button", name="All 68").click()
    expect(page.get_by_text("Drawn from these 68 alone")).to_be_visible()
    page.locator(".scatterlayer .point").nth(8).click(force=True)
    expect(page.get_by_text("Drawn from these 67 alone")).to_be_visible()
    page.get_by_label("Name for these landmarks").fill("no chin")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("no chin: 67 landmarks")).to_be_visible()
    saved = find_landmark_set("no chin")
    assert 8 not in saved.indices and saved.datasets == ["*mine*"]
