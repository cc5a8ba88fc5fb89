"""Holds each exchange with the GitHub double against GitHub's OpenAPI description.

A request must be valid as it is. A reply may leave fields out, but must invent none.
"""

from __future__ import annotations

import importlib
import json
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

# By name, since only scripts/test-deliver installs it.
jsonschema = importlib.import_module("jsonschema")
DESCRIPTION = json.loads(Path(sys.argv[1]).read_text())
# Any call may be refused for its token or fail on the way, which the description does not repeat for each.
UNLISTED_STATUSES = {401, 502}


def resolved(node: Any) -> Any:
    if not isinstance(node, dict) or "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return resolved(DESCRIPTION["components"][kind][name])


def strict(node: Any, is_reply: bool) -> Any:
    """The JSON Schema that an OpenAPI 3.0 schema stands for, with no room for unknown fields."""
    schema = dict(resolved(node))
    if "properties" in schema:
        schema["properties"] = {name: strict(own, is_reply) for name, own in schema["properties"].items()}
        schema["additionalProperties"] = False
    if "items" in schema:
        schema["items"] = strict(schema["items"], is_reply)
    for choice in ("oneOf", "anyOf"):
        if choice in schema:
            schema["anyOf"] = [strict(own, is_reply) for own in schema.pop(choice)]
    if is_reply:
        schema.pop("required", None)
    return {"anyOf": [{"type": "null"}, schema]} if schema.get("nullable") else schema


def operation_of(method: str, path: str) -> tuple[str, Any]:
    for template, operations in DESCRIPTION["paths"].items():
        pattern = re.sub(r"\{\w+\}", "[^/]+", re.sub(r"(?<=/git/)(refs?)/\{ref\}$", r"\1/.+", template))
        if method in operations and re.fullmatch(pattern, path):
            return template, operations[method]
    raise SystemExit(f"GitHub has no {method} {path}")


def check(exchange: Any) -> str:
    address = urlsplit(exchange["path"])
    template, operation = operation_of(exchange["method"].lower(), address.path)
    parameters = {own["name"]: own["schema"] for own in map(resolved, operation.get("parameters", []))}
    for name, text in parse_qsl(address.query):
        schema = strict(parameters[name], False)
        jsonschema.Draft7Validator(schema).validate(int(text) if schema.get("type") == "integer" else text)
    if exchange["request"] is not None:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.Draft7Validator(strict(schema, False)).validate(exchange["request"])
    if exchange["status"] not in UNLISTED_STATUSES:
        schema = resolved(operation["responses"][str(exchange["status"])])["content"]["application/json"]["schema"]
        jsonschema.Draft7Validator(strict(schema, True)).validate(exchange["reply"])
    return f"{exchange['method']} {template} {exchange['status']}"


checked = [check(json.loads(line)) for line in Path(sys.argv[2]).read_text().splitlines()]
print(*sorted(set(checked)), f"{len(checked)} exchanges agree with the description", sep="\n")
sys.exit(not checked)
