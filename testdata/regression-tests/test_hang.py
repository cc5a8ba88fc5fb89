from wire.headers import is_header_name


def test_a_long_name_with_a_bad_ending_is_refused_in_time():
    assert not is_header_name("a" * 60 + "!")
