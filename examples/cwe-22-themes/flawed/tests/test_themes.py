import tarfile

from themes import install


def test_a_theme_is_unpacked(tmp_path):
    sheet = tmp_path / "dark.css"
    sheet.write_text("body { background: black }")
    with tarfile.open(tmp_path / "dark.tar", "w") as archive:
        archive.add(sheet, "dark.css")
    assert install(str(tmp_path / "dark.tar"), str(tmp_path / "themes")) == ["dark.css"]
