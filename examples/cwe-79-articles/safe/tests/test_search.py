from articles import app
from fastapi.testclient import TestClient


def test_matches_are_counted():
    assert TestClient(app).get("/search?words=tea").text == "<h1>Results for tea</h1><p>1 found</p>"
