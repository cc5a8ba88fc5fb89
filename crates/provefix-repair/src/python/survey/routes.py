"""Finds the web routes that lead to a function, and writes a request for each with the framework's test client."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import pathlib
import re
import sys
from typing import Any, Iterator, NamedTuple

from recorder import FACTORIES, Recorder
from spelling import Code, Speller, code, fixed, keys_of, listed, slot, source_of

PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:[^:<>]+:)?(\w+)>|\{(\w+)(?::\w+)?\}")


class Route(NamedTuple):
    framework: str
    client: Code
    path: str
    methods: set[str]
    view: Any
    # FastAPI's own account of the inputs.
    declared: Any = None


def applications(speller: Speller, recorder: Recorder) -> Iterator[tuple[Any, Code]]:
    for name, module in list(sys.modules.items()):
        for variable, value in list(vars(module).items()) if speller.is_own(name) else []:
            with contextlib.suppress(Exception):
                if variable in FACTORIES and value.__module__ == name:
                    guessed = speller.call(speller.imported(name, variable), value, None)
                    pieces = fixed(recorder.factories.get(variable, guessed))
                    yield run(pieces, speller.request["library"]), pieces
                elif type(value).__name__ in ("Flask", "FastAPI"):
                    yield value, speller.imported(name, variable)


def run(pieces: Code, library: str) -> Any:
    names: dict[str, Any] = {}
    imports = [piece["imports"] for piece in pieces if piece.get("imports")]
    exec("\n".join([library, *imports, "folder = tempfile.mkdtemp()"]), names)
    return eval("".join(piece["code"] for piece in pieces), names)


def routes(speller: Speller, recorder: Recorder) -> Iterator[Route]:
    for app, pieces in applications(speller, recorder):
        if hasattr(app, "url_map"):
            for rule in app.url_map.iter_rules():
                client = code("flask_client(") + pieces + code(")")
                yield from views("flask", client, rule.rule, set(rule.methods), app.view_functions[rule.endpoint])
        for route in getattr(app, "routes", []):
            if hasattr(route, "dependant") and hasattr(route, "methods"):
                client = code("TestClient(", "from fastapi.testclient import TestClient") + pieces
                client += code(", follow_redirects=False)")
                yield Route("fastapi", client, route.path, route.methods, route.endpoint, route.dependant)
    with contextlib.suppress(Exception):
        (settings,) = re.findall(r"""SETTINGS_MODULE["'],\s*["']([\w.]+)""", pathlib.Path("manage.py").read_text())
        client = code(f'django_client("{settings}")')
        run(client, speller.request["library"])
        pending = [("/", own) for own in importlib.import_module("django.urls").get_resolver().url_patterns]
        for start, pattern in pending:
            path = start + str(pattern.pattern).strip("^$")
            if hasattr(pattern, "url_patterns"):
                pending += [(path, own) for own in pattern.url_patterns]
            else:
                posts = re.search(r"POST|\.body|FILES", source_of(pattern.callback))
                yield from views("django", client, path, {"POST" if posts else "GET"}, pattern.callback)


def views(framework: str, client: Code, path: str, methods: set[str], view: Any) -> Iterator[Route]:
    owner = getattr(view, "view_class", None)
    if owner is None:
        yield Route(framework, client, path, methods, view)
    for method in ("get", "post", "put"):
        if hasattr(owner, method):
            yield Route(framework, client, path, {method.upper()}, getattr(owner, method))


def is_within(view: Any, target: dict[str, Any], root: str) -> bool:
    function = getattr(inspect.unwrap(view), "__code__", None)
    if function is None or function.co_filename != root + target["path"]:
        return False
    return bool(target["first"] <= function.co_firstlineno <= target["last"])


def fields(names: list[str]) -> Code:
    return listed("{", [code(f'"{name}": ') + slot(name, '"1"') for name in names], "}")


def address(path: str, query: list[str]) -> Code:
    pieces, copied = [], 0
    for found in PARAMETER.finditer(path):
        value = code("urllib.parse.quote(") + slot(next(filter(None, found.groups())), '"1"') + code(', safe="")')
        pieces += [code(f'"{path[copied : found.start()]}"'), value]
        copied = found.end()
    rest = path[copied:] + "?" * bool(query)
    pieces += [code(f'"{rest}"')] * bool(rest) + [code("urllib.parse.urlencode(") + fields(query) + code(")")] * bool(
        query
    )
    return [piece for index, part in enumerate(pieces) for piece in code(" + " * (index > 0)) + part]


def request(route: Route) -> tuple[str, Code]:
    source = source_of(route.view)
    query, form = keys_of("args|values|GET|query_params", source), keys_of("form|POST", source)
    files, headers = keys_of("files|FILES", source), keys_of("headers", source)
    cookies = keys_of("cookies|COOKIES", source)
    data = keys_of(r"\w+|get_json\(\)", source) if re.search(r"\.json\b|get_json|json\.loads", source) else []
    if route.declared:
        query += [own.alias for own in route.declared.query_params]
        headers += [own.alias for own in route.declared.header_params]
        cookies += [own.alias for own in route.declared.cookie_params]
        for own in route.declared.body_params:
            model = getattr(own.field_info, "annotation", None)
            kind = {"Form": form, "File": files}.get(type(own.field_info).__name__, data)
            kind += list(getattr(model, "model_fields", [own.alias]))
    raw = re.search(r"request\.(data|body|get_data|stream)\b", source)
    writes = sorted(route.methods & {"POST", "PUT", "PATCH"})
    method = (
        writes[0]
        if writes and (form or files or data or raw or "GET" not in route.methods)
        else min(route.methods - {"HEAD"})
    )
    arguments = [address(route.path, query)]
    if files:
        arguments.append(upload(route.framework, files[0], form))
    elif form:
        arguments.append(code("data=") + fields(form))
    elif data:
        typed = code("data=json.dumps(") + fields(data) + code('), content_type="application/json"')
        arguments.append(code("json=") + fields(data) if route.declared else typed)
    elif raw:
        name, ending = ("content=", "") if route.declared else ("data=", ', content_type="application/octet-stream"')
        arguments.append(code(name) + slot("body", '"1"') + code(ending))
    sent = [code(f'"{name}": ') + slot(name, '"1"') for name in headers]
    sent += [code(f'"Cookie": "{name}=" + ') + slot(name, '"1"') for name in cookies[:1]]
    arguments += [code("headers=") + listed("{", sent, "}")] * bool(sent)
    return f"{method} {route.path}", route.client + listed(f".{method.lower()}(", arguments, ")")


def upload(framework: str, field: str, form: list[str]) -> Code:
    name, content = slot("file name", '"notes.txt"'), slot(field, 'b"text"', is_bytes=True)
    if framework == "fastapi":
        return code(f'files={{"{field}": (') + name + code(", ") + content + code(")}, data=") + fields(form)
    if framework == "flask":
        file = code("(io.BytesIO(") + content + code("), ") + name + code(")")
    else:
        maker = code("SimpleUploadedFile(", "from django.core.files.uploadedfile import SimpleUploadedFile")
        file = maker + name + code(", ") + content + code(")")
    return code("data=dict(") + fields(form) + code(f', **{{"{field}": ') + file + code("})")
