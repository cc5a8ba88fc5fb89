"""Checks the fields of a sign-up form."""

import re

FULL_NAME = re.compile(r"^(\w+\s?)+$")


def is_full_name(text: str) -> bool:
    return bool(FULL_NAME.match(text))


def problems(form: dict[str, str]) -> list[str]:
    found = [] if is_full_name(form["name"]) else ["A name has only words and single spaces."]
    return found + ([] if "@" in form["mail"] else ["A mail address has an @."])
