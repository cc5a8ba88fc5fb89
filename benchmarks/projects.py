"""The generated projects that the rows run on."""

from __future__ import annotations

RULES = range(8)


def shop(is_fixed: bool) -> dict[str, str]:
    """Its fix adds `limits.py`, which is the module to mutate."""
    guard = "    if not limits.allows(kind, count):\n        raise ValueError(count)\n"
    files = {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n\n[tool.setuptools]\npackages = ["shop"]\n',
        "shop/__init__.py": "",
        "shop/order.py": "from shop import limits\n\n\n" * is_fixed
        + f"def order(kind, count):\n{guard * is_fixed}    return count * 3\n",
        "tests/test_order.py": "from shop.order import order\n\n\ndef test_price():\n    assert order(0, 2) == 6\n",
    }
    rules = "".join(
        f"def rule_{kind}(count):\n    if count < 1 or count > {10 + kind}:\n        return False\n"
        f"    return count != {5 + kind}\n\n\n"
        for kind in RULES
    )
    table = ", ".join(f"rule_{kind}" for kind in RULES)
    limits = f"{rules}def allows(kind, count):\n    return [{table}][kind](count)\n"
    return {**files, "shop/limits.py": limits} if is_fixed else files


SHOP_TEST = "import pytest\nfrom shop.order import order\n" + "".join(
    f"\n\n@pytest.mark.parametrize('count', [0, {5 + kind}, {11 + kind}])\ndef test_refused_{kind}(count):\n"
    f"    with pytest.raises(ValueError):\n        order({kind}, count)\n"
    f"\n\n@pytest.mark.parametrize('count', [1, {10 + kind}])\ndef test_taken_{kind}(count):\n"
    f"    assert order({kind}, count) == count * 3\n"
    for kind in RULES
)


def library(length_check: str) -> dict[str, str]:
    """120 files of 20 functions each, and a program that overflows a buffer."""
    function = (
        "unsigned mix_{0}_{1}(const unsigned char *data, size_t size) {{\n    unsigned sum = {1};\n"
        "    for (size_t i = 0; i < size; i++) sum = data[i] & 1 ? sum * 31 + data[i] : sum ^ data[size - 1 - i];\n"
        "    return sum;\n}}\n"
    )
    files = {
        f"part_{part}.c": "#include <stdlib.h>\n" + "".join(function.format(part, own) for own in range(20))
        for part in range(120)
    }
    files["main.c"] = (
        "#include <stdio.h>\nint main(int count, char **words) {\n    char name[8];\n"
        f'    return fread(name, 1, {length_check}, fopen(words[count - 1], "rb")) && name[0] == 0;\n}}\n'
    )
    files["Makefile"] = (
        "CC = clang\nCFLAGS = -g -O1 -fsanitize=address,undefined\n"
        "reader: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) $(CFLAGS) $^ -o $@\n"
    )
    files["target.toml"] = '[gates]\nbuild = [["make", "-j2"]]\nreproducer = [["./reader", "{reproducer}"]]\n'
    return files


def large_repository() -> dict[str, str]:
    """50,000 files in 2,500 folders; a fifth of them are Python."""
    endings = ["py", "html", "po", "js", "txt"]
    files = {
        f"app_{number // 1000}/part_{number // 20}/file_{number}.{endings[number % 5]}": f"n = {number}\n"
        for number in range(50_000)
    }
    return {**files, "tests/test_one.py": "def test_one():\n    assert 1\n"}
