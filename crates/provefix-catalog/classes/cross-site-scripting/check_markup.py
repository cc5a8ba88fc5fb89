import html
import html.parser
import re


class Scripts(html.parser.HTMLParser):
    """Notes where the probe's word has become a script or an attribute."""

    found = False

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            code = re.sub(r"\s", "", value or "").lower()
            is_address = name in ("href", "src", "action") and code.startswith("javascript:" + WORD)
            self.found |= is_address or name == WORD or (name.startswith("on") and code.startswith(WORD))

    def handle_data(self, data):
        self.found |= self.lasttag == "script" and data.startswith(WORD)


def check_attack(send, attack, root):
    seen, scripts = attempt(send, aim(attack, root), lay_out(root)), Scripts()
    scripts.feed(seen if seen.startswith("returns") else "")
    assert not scripts.found, "the input became markup"


def outcome(send, value, root):
    seen = attempt(send, value, lay_out(root))
    # The same page may spell the same text with entities, but it must keep its elements.
    return settled(f"{html.unescape(seen)} ({len(re.findall('</?[a-z]', seen))} tags)", root)
