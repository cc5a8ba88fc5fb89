from django.http import HttpRequest, HttpResponse, HttpResponseRedirect


def set_language(request: HttpRequest) -> HttpResponse:
    """Remember the visitor's language, and send them back to the page that they were on."""
    page = request.GET.get("next", "/")
    response = HttpResponseRedirect(page)
    response.set_cookie("language", "de" if request.GET.get("code") == "de" else "en")
    return response
