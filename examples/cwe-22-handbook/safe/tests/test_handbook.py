from handbook import app


def test_a_page_is_served():
    assert app.test_client().get("/page?name=welcome.txt").text == "Welcome aboard.\n"


def test_an_unknown_page_is_not_found():
    assert app.test_client().get("/page?name=missing.txt").status_code == 404
