"""Serves the pages of a handbook."""

import os

from flask import Flask, abort, request

PAGES = os.path.join(os.path.dirname(__file__), "pages")
app = Flask(__name__)


@app.get("/page")
def page() -> tuple[str, dict[str, str]]:
    path = os.path.join(PAGES, request.args["name"])
    if not os.path.isfile(path) or not os.path.realpath(path).startswith(os.path.realpath(PAGES) + os.sep):
        abort(404)
    with open(path, encoding="utf-8") as stream:
        return stream.read(), {"Content-Type": "text/plain"}
