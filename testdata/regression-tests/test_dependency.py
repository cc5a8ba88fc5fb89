import notes
import pytest


def test_a_note_outside_the_folder_is_refused(tmp_path):
    (tmp_path / "public").mkdir()
    (tmp_path / "private.txt").write_text("private")
    with pytest.raises(PermissionError):
        notes.show(str(tmp_path / "public"), "../private.txt")
