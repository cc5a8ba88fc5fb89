@pytest.mark.parametrize("technique", ATTACKS)
@pytest.mark.parametrize("send", SENDERS)
def test_attack_has_no_effect(send, technique, tmp_path):
    check_attack(send, ATTACKS[technique], str(tmp_path))


@pytest.mark.parametrize("send, value, expected", ORDINARY, ids=[str(number) for number in range(len(ORDINARY))])
def test_ordinary_input_works_as_before(send, value, expected, tmp_path):
    assert outcome(send, value, str(tmp_path)).startswith(expected)
