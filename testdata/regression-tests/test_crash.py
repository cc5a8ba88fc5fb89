import pytest
from wire.body import byte_at


@pytest.mark.parametrize("offset", [2**60, -1, 3])
def test_an_offset_outside_the_body_is_refused(offset):
    with pytest.raises(IndexError):
        byte_at(b"abc", offset)
