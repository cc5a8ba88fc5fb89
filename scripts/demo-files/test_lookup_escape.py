"""CVE-2026-41205: a template name that starts with two slashes can lead out of the template folder."""

import pytest
from mako.exceptions import TemplateLookupException
from mako.lookup import TemplateLookup


@pytest.fixture
def lookup(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates" / "index.html").write_text("public")
    return TemplateLookup(directories=[str(tmp_path / "templates")])


def test_a_file_outside_the_template_folder_is_not_rendered(lookup):
    try:
        page = lookup.get_template("//../private.txt").render()
    except TemplateLookupException:
        return
    assert page != "private"


@pytest.mark.parametrize("name", ["index.html", "/index.html"])
def test_a_template_is_rendered(lookup, name):
    assert lookup.get_template(name).render() == "public"
