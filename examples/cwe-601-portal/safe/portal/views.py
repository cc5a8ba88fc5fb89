from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme


def set_language(request: HttpRequest) -> HttpResponse:
    """Remember the visitor's language, and send them back to the page that they were on."""
    page = request.GET.get("next", "/")
    if not url_has_allowed_host_and_scheme(page, allowed_hosts=None):
        page = "/"
    response = HttpResponseRedirect(page)
    response.set_cookie("language", "de" if request.GET.get("code") == "de" else "en")
    return response
