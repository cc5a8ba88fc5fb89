import notes


def test_a_note_is_shown_without_its_margins(tmp_path):
    (tmp_path / "monday.txt").write_text(" rain\n")
    assert notes.show(str(tmp_path), "monday.txt") == "rain"
