import shutil

import pytest
from playwright.sync_api import expect

from mien.core.base.models import ASSETS
from mien.core.datasets import store
from mien.core.datasets.dataset import Options
from tests.browser.test_hasty_clicks import button, choose


@pytest.fixture
def sets(home, tmp_path):
    for number, person in enumerate(("Ada", "Mary", "Noor"), 1):
        for emotion, label in (("happy", "happy"), ("sad", "pain")):
            (folder := tmp_path / "in" / person / label).mkdir(parents=True)
            shutil.copy(ASSETS / f"demo/invented-0{number}/{emotion}/1.jpg", folder)
    for name in ("first", "second"):
        store.import_dataset(tmp_path / "in", name, Options())


def confirm(page, whom, label):
    choose(page, "Whom", whom)
    page.get_by_text("I understand that").click()
    expect(found := page.get_by_role("button", name=label)).to_be_enabled()
    return found


def test_a_deletion_says_what_went_closes_and_is_harmless_when_repeated(sets, visit):
    page = visit("data?data=first")
    page.get_by_text("Delete this set, or").click()
    confirm(page, "Person Ada", "Delete Ada").dblclick()
    expect(
        page.get_by_role("alert").or_(page.get_by_role("status")).filter(has_text="Deleted")
    ).to_contain_text("Ada")
    expect(page.get_by_text("4 photos of 2 people")).to_be_visible()
    expect(page.get_by_text("I understand that")).to_have_count(0)

    confirm(page, "The whole data set", "Delete first").dblclick(delay=150)
    expect(page.get_by_text("Deleted the photos and landmarks of the data set")).to_contain_text("first")
    expect(page.get_by_text("6 photos of 3 people")).to_be_visible()
    expect(page.get_by_text("I understand that")).to_have_count(0)
    assert store.dataset_names() == ["second", store.DEMO] and len(store.load_dataset("second").photos) == 6


def test_an_unknown_label_needs_a_tick_before_it_is_shared(sets, visit, tmp_path):
    page = visit("data")
    page.get_by_text("Make an anonymized copy").click()
    expect(page.get_by_text("know these labels")).to_contain_text("pain")
    page.get_by_role("textbox", name="New folder").fill(str(tmp_path / "out"))
    page.get_by_role("button", name="Write the copy").click()
    expect(page.get_by_text("Confirm the labels first")).to_be_visible()
    assert not (tmp_path / "out").exists()
    page.get_by_text("These labels name nobody").click()
    page.get_by_role("button", name="Write the copy").click()
    expect(page.get_by_text("it names the real people")).to_be_visible()
    assert "pain" in (tmp_path / "out/manifest.csv").read_text()


def test_a_copy_keeps_the_chosen_labels_and_goes_on_through_clicks(visit, tmp_path):
    rows = ["file,person,emotion,site,born"]
    for n in (1, 2, 3):
        shutil.copy(ASSETS / f"demo/invented-0{n}/happy/1.jpg", tmp_path / f"{n}.jpg")
        rows.append(f"{n}.jpg,p{n},happy,north,199{n}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    store.import_dataset(tmp_path / "labels.csv", "mine", Options())
    page = visit("data")
    page.get_by_text("Make an anonymized copy").click()
    page.get_by_role("textbox", name="New folder").fill(str(tmp_path / "refused"))
    choose(page, "Other labels", "born")
    page.keyboard.press("Escape")
    button(page, "Write the copy").click()
    expect(page.get_by_text("would single people out")).to_be_visible()

    page.get_by_role("button", name="Clear all").click()
    choose(page, "Other labels", "site")
    page.keyboard.press("Escape")
    page.get_by_role("textbox", name="New folder").fill(str(tmp_path / "out"))
    button(page, "Write the copy").click()
    expect(page.get_by_text(f"Copy of mine in {tmp_path / 'out'}")).to_be_visible()
    button(page, "Other faces").click()
    page.get_by_role("link", name="Training").click()
    page = visit("data")
    expect(page.get_by_text("it names the real people")).to_be_visible()
    expect(page.get_by_text("would single people out")).to_have_count(0)
    header, *rows = (tmp_path / "out/manifest.csv").read_text("utf-8-sig").splitlines()
    assert header == "file,person,emotion,site" and [row.split(",")[-1] for row in rows] == ["north"] * 3
