import filebox
import pytest


def test_reads_a_file(root):
    assert filebox.read(root, "hello.txt") == "Hello"


def test_reads_a_file_in_a_folder(root):
    assert filebox.read(root, "reports/may.txt") == "Sales rose"


def test_a_missing_file_is_an_error(root):
    with pytest.raises(FileNotFoundError):
        filebox.read(root, "missing.txt")


def test_lists_names(root):
    assert filebox.names(root) == ["hello.txt", "reports"]


def test_a_short_text_is_its_own_preview():
    assert filebox.preview("Hello") == "Hello"
