"""What the user has done stays, and what the page shows is what she chose."""

import shutil

from playwright.sync_api import expect

from mien.core.analysis.landmark_sets import find_landmark_set
from mien.core.base.models import ASSETS
from mien.core.base.shelves import RUNS
from mien.core.datasets import store
from mien.core.datasets.store import datasets_lock, load_dataset
from mien.core.jobs.runs import create_run
from tests.browser.test_anonymize_page import as_upload
from tests.browser.test_hasty_clicks import button, caught_up, choose, photo


def test_uploads_and_corrections_outlast_a_new_file_and_another_page(visit, face, group):
    page = visit("anonymize")
    page.locator("input[type=file]").set_input_files([as_upload("a.png", face), as_upload("b.png", group)])
    choose(page, "File", "b.png")
    page.get_by_role("button", name="Face 4: redrawn").click()
    expect(page.get_by_role("button", name="Face 4: redrawn")).to_have_attribute("aria-pressed", "true")
    button(page, "Leave it visible").click()
    expect(page.get_by_role("button", name="Face 4: left")).to_be_visible()
    corrected = photo(page)
    page.locator("input[type=file]").set_input_files(as_upload("c.png", face))
    expect(page.get_by_text("Faces: 7 redrawn, 1 left")).to_be_visible()
    caught_up(page)
    page.get_by_role("link", name="Anonymize", exact=True).click()
    expect(page.get_by_text("Faces: 7 redrawn, 1 left")).to_be_visible()
    assert (photo(page) == corrected).all()
    button(page, "Try a sample").click()
    expect(page.get_by_text("This sample is synthetic")).to_be_visible()
    page.get_by_role("button", name="Remove the files").click()
    expect(page.get_by_text("Faces: ")).to_have_count(0)


def test_an_import_is_corrected_first_and_goes_on_through_clicks(visit, tmp_path):
    (folder := tmp_path / "my_set").mkdir()
    rows = ["ID,Photo,Wer,mood"]
    for number, (person, emotion) in enumerate((p, e) for p in (1, 2) for e in ("happy", "sad")):
        shutil.copy(ASSETS / f"demo/invented-0{person}/{emotion}/1.jpg", folder / f"{number}.jpg")
        rows.append(f"{number},{number}.jpg,p{person},{emotion}")
    (folder / "labels.csv").write_text("\n".join(rows))
    page = visit("data")
    path = page.get_by_label("Folder, zip or manifest")
    path.fill(f"{folder}/www.example.invalid/:smile:")
    path.press("Enter")
    error = page.get_by_role("alert").filter(has_text="does not exist")
    assert error.text_content() == f"{folder}/www.example.invalid/:smile: does not exist."
    expect(page.get_by_text("96 synthetic photos")).to_be_visible()

    expect(page.locator("input[accept*='.zip']")).to_have_count(1)
    page.locator("input[accept*='.zip']").set_input_files(
        shutil.make_archive(tmp_path / "mine", "zip", folder)
    )
    expect(page.get_by_text("differs in every row")).to_be_visible()
    expect(button(page, "Import")).to_be_disabled()
    choose(page, "Column of the person", "Wer")
    expect(page.get_by_text("People: 2 (p1: 2, p2: 2)")).to_be_visible()
    with datasets_lock():  # the import waits for it
        button(page, "Import").dblclick()
        expect(page.get_by_text("Import of mine")).to_be_visible()
        caught_up(page)
    page.get_by_role("link", name="Data sets").click()
    expect(page.get_by_text("4 photos of 2 people")).to_be_visible()
    assert store.dataset_names() == ["mine", store.DEMO]


def test_hand_picked_landmarks_follow_the_address_and_their_set(visit):
    page = visit("ranking?data=gone&picked=1.2.3&on=Yale+(recorded)")
    expect(page.get_by_text("The link asks for “gone”")).to_be_visible()
    expect(page.get_by_text("Drawn from these 3 alone")).to_be_visible()
    choose(page, "Data set", "London")
    expect(page.get_by_text("Drawn from these 12 alone")).to_be_visible()
    expect(page.get_by_text("only two emotions")).to_be_visible()
    page.wait_for_url("**/ranking?data=London*")
    page.go_back()
    expect(page.get_by_text("Drawn from these 3 alone")).to_be_visible()
    page.get_by_label("Name for these landmarks").fill("three")
    button(page, "Save").click()
    expect(page.get_by_text("three: 3 landmarks")).to_be_visible()
    assert find_landmark_set("three").indices == [1, 2, 3]


def test_a_bad_count_and_a_damaged_run_hide_nothing(visit):
    for name in ("whole", "broken"):
        create_run(name, load_dataset("demo"))
    (RUNS.folder("broken") / "about.json").write_text("{")
    page = visit("training")
    expect(page.get_by_text("One run is not listed")).to_be_visible()
    page.get_by_label("Images, at most").fill("-5")
    button(page, "Start training").click()
    expect(page.get_by_text("is no number of images")).to_be_visible()
    expect(page.get_by_role("link", name="Next:")).to_be_visible()
    expect(button(page, "Resume")).to_be_visible()
    assert RUNS.names() == ["whole"]
