import pytest


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "public"
    (folder / "reports").mkdir(parents=True)
    (folder / "hello.txt").write_text("Hello")
    (folder / "reports" / "may.txt").write_text("Sales rose")
    return str(folder)
