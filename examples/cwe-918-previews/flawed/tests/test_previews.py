from previews import title_of


def test_the_title_is_found():
    assert title_of("<html><title> Tea </title></html>") == "Tea"


def test_a_page_may_have_none():
    assert title_of("<html></html>") == "(no title)"
