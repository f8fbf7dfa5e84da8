import pytest

from mastotherm.report import wording


@pytest.fixture
def show(browser):
    """Opens a report, and fails if it asks for anything outside itself or a picture is broken."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def opened(path):
        requests.clear()
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert page.locator("script").count() == 0
        assert wording.DISCLAIMER in page.inner_text("body")
        return page

    yield opened
    page.close()
