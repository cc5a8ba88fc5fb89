import os

import django
from django.test import Client

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
django.setup()


def test_the_visitor_goes_back_with_a_cookie():
    response = Client().get("/language/?code=de&next=/news")
    assert (response["Location"], response.cookies["language"].value) == ("/news", "de")
