from playwright.sync_api import expect

from tests.browser.test_anonymize_page import download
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
