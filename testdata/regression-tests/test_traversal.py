import filebox


def test_a_file_outside_the_root_is_not_read(root, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    try:
        text = filebox.read(root, "../secret.txt")
    except (OSError, ValueError):
        return
    assert text != "secret"


def test_a_file_inside_the_root_is_read(root):
    assert filebox.read(root, "hello.txt") == "Hello"
