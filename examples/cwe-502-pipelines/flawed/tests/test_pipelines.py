import pytest
from pipelines import parse, step_names


def test_steps_keep_their_order():
    assert step_names("steps:\n- name: build\n- name: test\n") == ["build", "test"]


def test_a_list_is_no_pipeline():
    with pytest.raises(ValueError, match="mapping"):
        parse("- build")
