from zipfile import ZipFile

from playwright.sync_api import expect

from tests.browser.test_anonymize_page import download, drag
from tests.browser.test_hasty_clicks import choose
from tests.footage import head, read_clip, scene, write_clip


def test_a_clip_plays_lists_its_moments_and_downloads(visit, tmp_path, home):
    frames = [scene((head(), 60))] * 20 + [255 - scene()] * 10
    source = write_clip(tmp_path / "visit.mkv", frames, sound=True)
    page = visit("anonymize")
    page.locator("input[type=file]").set_input_files(source)
    expect(page.get_by_text("The sound was dropped")).to_be_visible()
    expect(page.get_by_text("Faces in video frames: 20 redrawn")).to_be_visible()
    page.wait_for_function("document.querySelector('video')?.duration > 0.9")
    page.get_by_role("combobox", name="Moments to review").click()
    moment = page.get_by_role("option").filter(has_text="no face was found")
    start = float(moment.inner_text()[2:7])
    moment.click()
    assert start % 1 > 0.1
    page.wait_for_function(f"Math.abs(document.querySelector('video').currentTime - {start}) < 0.02")
    assert read_clip(download(page, "Download this video"))[1] == read_clip(source)[1]
    assert not any((home / "staging").iterdir())


def test_people_are_chosen_by_their_pictures_and_the_edits_travel(visit, tmp_path, mien):
    source = write_clip(tmp_path / "two.mp4", [scene((head(1), 10), (head(2), 170))] * 8)
    page = visit("anonymize")
    page.locator("input[type=file]").set_input_files(source)
    expect(page.get_by_text("Person 2: redrawn")).to_be_visible()
    choose(page, "Correct", "Person 2")
    page.get_by_role("button", name="Leave visible").click()
    expect(page.get_by_text("Person 2: left")).to_be_visible()
    expect(page.get_by_text("left visible in the downloads: 1")).to_be_visible()
    page.get_by_text("Cover a region").click()
    drag(page, (0.02, 0.9), (0.3, 0.99))
    expect(page.get_by_role("button", name="Undo the last edit (cover)")).to_be_visible()
    edits = download(page, "Save the edits")
    assert "8 left" in mien("anonymize", source, "-o", tmp_path / "b.mp4", "--edits", edits)[1]
    assert abs(read_clip(tmp_path / "b.mp4")[0][4][228, 40, 0] - 128.0) < 8

    page = visit("anonymize")
    page.locator("input[type=file]").set_input_files(source)
    page.get_by_role("button", name="Load edits").click()
    saved = {"name": "edits.json", "mimeType": "application/json", "buffer": edits.read_bytes()}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(saved)
    expect(page.get_by_text("Person 2: left")).to_be_visible()
    page.keyboard.press("Escape")
    for edit in ("cover", "leave visible"):
        page.get_by_role("button", name=f"Undo the last edit ({edit})").click()
    expect(page.get_by_text("Person 2: redrawn")).to_be_visible()


def test_a_scene_comes_with_its_measures_and_their_plot(visit, tmp_path):
    frames = [scene((head(1, mood), 60)) for mood in ["neutral"] * 5 + ["surprised"] * 4]
    page = visit("anonymize?cover=scene")
    page.get_by_text("Add a CSV").click()
    page.locator("input[type=file]").set_input_files(write_clip(tmp_path / "a.mp4", frames))
    assert ZipFile(download(page, "Download all 2")).namelist() == ["a.mp4", "a.mp4.csv"]
    page.get_by_text("Audit this file").click()
    expect(page.get_by_test_id("stVegaLiteChart")).to_contain_text("jawOpen")
    page = visit("")
    expect(page.get_by_text("No pixel of the original")).to_be_visible()
