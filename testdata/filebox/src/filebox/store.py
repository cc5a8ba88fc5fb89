import os

PREVIEW_LENGTH = 40


def read(root, name):
    """The text of the file that a visitor asked for."""
    path = os.path.join(root, name)
    with open(path, encoding="utf-8") as file:
        return file.read()


def names(root):
    """The files that visitors are shown."""
    return sorted(name for name in os.listdir(root) if not name.startswith("."))


def preview(text):
    return text if len(text) <= PREVIEW_LENGTH else text[:PREVIEW_LENGTH] + "..."
