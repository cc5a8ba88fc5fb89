import re
import time


def check_attack(send, attack, root):
    """Lengthens the input a little at a time, so that a pattern which explodes is caught before it hangs."""
    folder, (start, unit, end) = lay_out(root), re.split(r"[][]", attack)
    attempt(send, start + unit + end, folder)
    for repeats in range(12, 50, 2):
        text, costs = start + unit * repeats + end, []
        while len(costs) < 2 and min(costs, default=1) >= 0.03:
            began = time.process_time()
            attempt(send, text, folder)
            costs.append(time.process_time() - began)
        assert min(costs) < 0.03, f"{len(text)} characters take {min(costs):.2f} s"
