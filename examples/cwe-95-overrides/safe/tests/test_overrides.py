from overrides import parse


def test_values_get_their_types():
    assert parse(["retries=3", "sizes=[1, 2]", "queue=fast"]) == {"retries": 3, "sizes": [1, 2], "queue": "fast"}
