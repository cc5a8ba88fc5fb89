"""Reads the settings that users attach to a job, such as `retries=3`."""

from typing import Any


def parse_value(text: str) -> Any:
    try:
        return eval(text)
    except (NameError, SyntaxError, ValueError):
        return text


def parse(lines: list[str]) -> dict[str, Any]:
    pairs = (line.split("=", 1) for line in lines)
    return {name.strip(): parse_value(value.strip()) for name, value in pairs}
