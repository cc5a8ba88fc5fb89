"""The search page of a small site."""

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

ARTICLES = ["Brewing tea", "Roasting coffee"]
app = FastAPI()


@app.get("/search", response_class=HTMLResponse)
def search(words: str) -> str:
    found = sum(words.lower() in title.lower() for title in ARTICLES)
    return f"<h1>Results for {words}</h1><p>{int(found)} found</p>"
