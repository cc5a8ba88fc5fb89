from sessions import current_user, sign_in


def test_a_token_names_its_user():
    assert current_user(sign_in("ann")) == "ann"


def test_other_text_names_nobody():
    assert current_user("hello") is None
