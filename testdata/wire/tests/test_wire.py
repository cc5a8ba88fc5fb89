import pytest
from wire.body import byte_at
from wire.headers import is_header_name


@pytest.mark.parametrize("text", ["a", "host", "content-type", "x-forwarded-for", "x-"])
def test_accepts_a_header_name(text):
    assert is_header_name(text)


@pytest.mark.parametrize("text", ["", "-host", "two words", "a--b"])
def test_refuses_other_text(text):
    assert not is_header_name(text)


def test_reads_a_byte():
    assert [byte_at(b"abc", offset) for offset in range(3)] == [b"a", b"b", b"c"]
