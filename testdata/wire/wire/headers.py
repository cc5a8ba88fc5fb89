import re

NAME = re.compile(r"([a-z]+-?)+")


def is_header_name(text):
    """Whether the text is lower-case words with hyphens between them."""
    return NAME.fullmatch(text) is not None
