from signup import problems


def test_a_good_form_has_no_problems():
    assert problems({"name": "Ann Lee", "mail": "ann@site.example"}) == []


def test_each_bad_field_is_named():
    assert len(problems({"name": "Ann?", "mail": "ann"})) == 2
