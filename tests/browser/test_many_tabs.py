import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.test_anonymize_page import as_upload, download


def test_ten_sessions_at_once_each_get_only_their_own_photo(visit, face):
    pages = [visit("anonymize") for _ in range(10)]
    photos = [np.pad(face, ((0, 0), (0, 10 * n), (0, 0)), "edge") for n in range(10)]
    for n, page in enumerate(pages):
        page.locator("input[type=file]").set_input_files(as_upload(f"patient-{n}.png", photos[n]))
    for n, page in enumerate(pages):
        expect(page.get_by_text("Faces: 1 redrawn")).to_be_visible()
        assert [f"patient-{other}" in page.content() for other in range(10)] == [
            other == n for other in range(10)
        ]
        assert np.array(Image.open(download(page, "Download this photo"))).shape == photos[n].shape
