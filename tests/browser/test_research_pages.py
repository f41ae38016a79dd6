import shutil
from itertools import product

from playwright.sync_api import expect

from mien.core.analysis.landmark_sets import find_landmark_set
from mien.core.base.models import ASSETS
from mien.core.datasets import store
from mien.core.datasets.dataset import Options
from tests.browser.test_anonymize_page import download
from tests.browser.test_hasty_clicks import choose

SLOW = 900_000


def test_a_deep_link_to_a_cold_server_opens_on_real_scores(visit):
    page = visit("scores?versus=London+(recorded)")
    expect(page.get_by_text("Recorded with Mien")).to_have_count(2)
    expect(page.get_by_role("link", name="Data sets")).to_be_visible()
    expect(page.locator(".mark-rect.role-mark path")).to_have_count(4 * 68)


def test_compared_sets_download_apart_and_an_unscorable_one_hides_only_itself(visit, tmp_path):
    for name, emotions in (("CK", "happy sad"), ("CK+", "happy sad"), ("smiles", "happy")):
        for person, emotion in product((1, 2), emotions.split()):
            shutil.copytree(
                ASSETS / f"demo/invented-0{person}/{emotion}", tmp_path / f"{name}/{person}/{emotion}"
            )
        store.import_dataset(tmp_path / name, name, Options())
    page, names = visit("scores?data=CK&versus=CK%2B"), []
    for name in ("CK", "CK+"):
        with page.expect_download() as event:
            page.get_by_role("button", name=f"Download {name} as CSV").click()
        names.append(event.value.suggested_filename)
    assert names == ["landmark-scores-ck-aligned.csv", "landmark-scores-ck+-aligned.csv"]
    choose(page, "Data set", "smiles")
    expect(page.get_by_text("smiles can't be scored")).to_be_visible()
    expect(page.get_by_role("heading", level=3)).to_have_text(["CK+"])


def test_the_overview_and_its_report_name_all_three_covers(visit):
    page = visit("")
    for cover in ("portrait", "scene", "face replaced"):
        card = page.get_by_test_id("stColumn").filter(has_text=f"Mien: {cover}")
        expect(card.locator("img")).to_be_visible()
    page.set_content(download(page, "Download the report").read_text("utf-8"))
    for words in ("On Yale: A portrait keeps", "scene", "Mien: face replaced"):
        expect(page.get_by_text(words).first).to_be_visible()


def test_from_import_to_a_runs_point_on_the_trade_off(no_lpips, visit, tmp_path):
    for person in range(1, 7):
        for emotion in ("happy", "surprised"):
            shutil.copytree(
                ASSETS / f"demo/invented-0{person}/{emotion}", tmp_path / f"in/{person}/{emotion}"
            )
    page = visit("data")
    page.get_by_label("Folder, zip or manifest").fill(str(tmp_path / "in"))
    page.get_by_label("Name", exact=True).fill("*mine*")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("24 photos of 6 people")).to_be_visible()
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

    page.get_by_role("link", name="Next:").click()
    expect(page.get_by_role("combobox", name="Landmarks")).to_have_value("no chin")
    page.get_by_label("Name", exact=True).fill("<b>tuned")
    page.get_by_label("Images, at most").fill("24")
    page.get_by_role("button", name="Start training").click()
    choose(page, "Start from", "Scratch")
    expect(page.get_by_text("The model is")).to_contain_text("is ready", timeout=SLOW / 3)
    expect(page.get_by_role("combobox", name="Start from")).to_have_value("Scratch (pre-train)")

    page.get_by_role("link", name="Next:").click()
    page.get_by_text("Quick", exact=True).click()
    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_text("It is a quick study")).to_be_visible(timeout=SLOW)
    expect(page.locator(".scatterlayer").get_by_text("Run <b>tuned, repeated in each fold")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("Guessing reads")).to_be_visible()
    assert "Run &lt;b&gt;tuned" in download(page, "Download the report").read_text(encoding="utf-8")
