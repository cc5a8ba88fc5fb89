import os


def check_attack(send, attack, root):
    folder = lay_out(root)
    assert SECRET not in attempt(send, aim(attack, root), folder), "the document read a local file"
    # Where the result does not show the text, a parser that reads the file still trips over what is in it.
    with open(aim("{secret}", root), "w") as stream:
        stream.write(f"<{WORD}></d>")
    assert WORD not in attempt(send, aim(attack, root), folder).replace(os.fspath(root), ""), (
        "the parser read a local file"
    )
