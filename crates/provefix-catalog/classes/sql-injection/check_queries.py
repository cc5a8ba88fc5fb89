def check_attack(send, attack, root):
    seen = attempt(send, aim(attack, root), lay_out(root))
    for complaint in (f"no such function: {WORD}", f"function {WORD}() does not exist"):
        assert complaint not in seen, "the input ran as SQL"
