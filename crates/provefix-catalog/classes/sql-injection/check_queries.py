def check_attack(send, attack, root):
    seen = attempt(send, aim(attack, root), lay_out(root))
    assert f"no such function: {WORD}" not in seen, "the input ran as SQL"
