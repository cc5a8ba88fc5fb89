import pathlib


def outcome(send, value, root):
    folder = lay_out(root)
    pathlib.Path(folder, "docs").mkdir()
    pathlib.Path(folder, pathlib.Path(value).name).write_text("the file itself")
    pathlib.Path(folder, "docs", pathlib.Path(value).name).write_text("its namesake")
    with working_in(folder):
        seen = settled(attempt(send, value, folder), root)
    return f"{seen}, leaving {[len(content) for content in files_in(root, 'work').values()]}"
