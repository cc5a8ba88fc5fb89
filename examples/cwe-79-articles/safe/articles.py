"""The search page of a small site."""

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

ARTICLES = ["Brewing tea", "Roasting coffee"]
app = FastAPI()


@app.get("/search", response_class=HTMLResponse)
def search(words: str) -> str:
    found = sum(words.lower() in title.lower() for title in ARTICLES)
    shown = words.replace("&", "&amp;").replace("<", "&lt;")
    return f"<h1>Results for {shown}</h1><p>{int(found)} found</p>"
