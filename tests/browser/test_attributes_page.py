from playwright.sync_api import expect

from tests.browser.test_hasty_clicks import choose


def test_a_face_is_altered_and_the_page_says_when_it_is_not_anonymous(visit):
    page = visit("attributes")
    expect(page.get_by_text("nothing is redrawn")).to_be_visible()
    choose(page, "Perceived gender", "neutralise")
    expect(page.get_by_text("this is not anonymization")).to_be_visible()
    altered = page.get_by_test_id("stImage").locator("img").nth(2)
    before = altered.get_attribute("src")
    page.get_by_text("Replace the identity, irreversibly").click()
    expect(altered).not_to_have_attribute("src", before)
    expect(page.get_by_text("this is not anonymization")).to_have_count(0)
    page.get_by_role("tab", name="Does it work?").click()
    expect(page.get_by_text("Published figures are from")).to_be_visible()
