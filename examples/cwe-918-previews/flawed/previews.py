"""Shows a preview of each link that is posted in a chat."""

import re
import urllib.request

TITLE = re.compile(r"<title>([^<]*)</title>")


def title_of(page: str) -> str:
    found = TITLE.search(page)
    return found[1].strip() if found else "(no title)"


def preview(url: str) -> str:
    with urllib.request.urlopen(url, timeout=5) as response:
        return title_of(response.read(65536).decode(errors="replace"))
