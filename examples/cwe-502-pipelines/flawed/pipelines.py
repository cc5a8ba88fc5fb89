"""Reads the pipeline files that users put in their repositories."""

from typing import Any

import yaml


def parse(text: str) -> dict[str, Any]:
    document = yaml.load(text, Loader=yaml.Loader)
    if not isinstance(document, dict):
        raise ValueError("a pipeline is a mapping")
    return {"steps": [], **document}


def step_names(text: str) -> list[str]:
    return [step["name"] for step in parse(text)["steps"]]
