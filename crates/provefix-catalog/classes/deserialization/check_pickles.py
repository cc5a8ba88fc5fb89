import os


def check_attack(send, attack, root):
    attempt(send, aim(attack, root).encode("latin-1"), lay_out(root))
    assert not os.path.exists(aim("{marker}", root)), "the pickle called a function"
