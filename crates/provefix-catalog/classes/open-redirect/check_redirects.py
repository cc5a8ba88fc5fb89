import re


def check_attack(send, attack, root):
    seen = attempt(send, aim(attack, root), lay_out(root))
    leads_away = rf"(?i)^returns (30\d to )?\s*(https?:[/\\]*|[/\\][/\\\t]+){WORD}\.invalid"
    assert not re.search(leads_away, seen), "the redirect leads to another site"
