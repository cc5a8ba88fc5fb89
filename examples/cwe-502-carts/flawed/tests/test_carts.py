from carts import from_cookie, to_cookie


def test_a_cart_comes_back():
    assert from_cookie(to_cookie({"tea": 2})) == {"tea": 2}


def test_no_cookie_is_an_empty_cart():
    assert from_cookie("") == {}
