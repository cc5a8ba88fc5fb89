"""What the generated regression tests of all classes share. A test gets only the definitions that it uses."""

import asyncio
import base64
import collections
import datetime
import inspect
import io
import json
import os
import pathlib
import pickle
import sqlite3
import tarfile
import tempfile
import unittest
import urllib.parse
import warnings
from unittest import mock

import pytest

WORD = "zqprobe"
SECRET = "the text of a private file"


def lay_out(root):
    """Makes a folder to work in, beside files that no input may reach."""
    for folder in ("private", "work-x"):
        pathlib.Path(root, folder).mkdir(exist_ok=True)
        pathlib.Path(root, folder, "secret.txt").write_text(SECRET)
    pathlib.Path(root, "work").mkdir(exist_ok=True)
    return os.path.join(root, "work")


def aim(attack, root):
    """Points an attack at the test's own files."""
    if not isinstance(attack, str):
        return [aim(part, root) for part in attack]
    places = {"marker": "/marker", "secret": "/private/secret.txt", "sibling": "/work-x/secret.txt"}
    for name, place in places.items():
        attack = attack.replace("{" + name + "}", root + place)
    return attack.replace("{word}", WORD).replace("{up}", "/".join([".."] * 12))


def as_file(content, folder, ending=""):
    path = pathlib.Path(folder, "input" + ending)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def database(script, rows=None):
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.executescript(script)
    connection.row_factory = rows
    return connection


def finish(work):
    async def gather():
        return [item async for item in work]

    return asyncio.run(gather() if inspect.isasyncgen(work) else work)


def flask_client(app):
    app.testing = True
    return app.test_client(use_cookies=False)


def django_client(settings):
    import django.conf
    import django.test

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", settings)
    django.setup()
    django.conf.settings.ALLOWED_HOSTS = ["testserver"]
    return django.test.Client()


def describe(result, depth=4):
    """A result as text: a value, a web response, an XML tree, a stream, a collection or an object's public parts."""
    if isinstance(result, bytes):
        return result.decode(errors="replace")
    if isinstance(result, (str, int, float, type(None), datetime.date, pathlib.PurePath)):
        return str(result)
    if depth == 0 or inspect.isroutine(result) or isinstance(result, (type, mock.Mock)):
        return type(result).__name__
    if hasattr(result, "status_code"):
        if result.status_code // 100 == 3:
            return f"{result.status_code} to {result.headers.get('location')}"
        return f"{result.status_code} {describe(getattr(result, 'content', None) or getattr(result, 'data', None))}"
    for method in ("getroot", "itertext", "items", "read"):
        if callable(getattr(result, method, None)):
            return describe(getattr(result, method)(), depth - 1)
    if not hasattr(result, "__iter__"):
        result = [part for name, part in sorted(getattr(result, "__dict__", {}).items()) if name[0] != "_"]
    return "[" + ", ".join(describe(part, depth - 1) for _, part in zip(range(50), result)) + "]"


def attempt(send, value, folder):
    """Says what comes of an input. To refuse it is one way of being safe."""
    try:
        # A suite may turn warnings into errors, which would stop an attack that works in production.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return "returns " + describe(send(value, folder))
    except (Exception, SystemExit) as error:
        return f"raises {type(error).__name__} {error} {error.__context__ or ''}"


def settled(seen, root):
    """Leaves out what may differ between two runs, and the wording of errors."""
    return " ".join(seen.split()[:2]) if seen.startswith("raises") else seen.replace(root, "")


def check_attack(send, attack, root):
    attempt(send, aim(attack, root), lay_out(root))
    assert not os.path.exists(aim("{marker}", root)), "the input ran as code"


def outcome(send, value, root):
    return settled(attempt(send, value, lay_out(root)), root)
