"""Runs the script of a security report. It fails while the flaw shows, and also when the script breaks."""

from __future__ import annotations

import ast
import dis
import os
import re
import signal
import subprocess
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

SCRIPT, INTERPRETER, SYMPTOM, BREAKAGE = "", [""], "", ""
PATH = Path(__file__).absolute().with_name(SCRIPT)
ROOT = PATH.parents[2]
KIND, _, VALUE = SYMPTOM.partition("=")
# No code means to refuse an input with these, unless it raises them itself.
ACCIDENTS = (ArithmeticError, AttributeError, LookupError, MemoryError, RecursionError, SystemError, TypeError)
CRASH = rf"(?m)^({'|'.join(kind.__name__ for kind in ACCIDENTS)}|KeyError|IndexError|ZeroDivisionError)\b.*"
CRASH += "|Segmentation fault|Fatal Python error"


class ScriptBroke(Exception):
    """It says neither that the flaw is there nor that it is gone."""


class TimeoutExpired(BaseException):
    pass


class NoteCaught(ast.NodeTransformer):
    """A script that catches everything takes a missing name for a refusal."""

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        if node.type is None or getattr(node.type, "id", None) in ("Exception", "BaseException"):
            node.body[:0] = ast.parse("_note_caught_()").body
        return self.generic_visit(node)


def weigh(error: BaseException) -> str:
    """`refusal`, `crash`, `missing` for a name that is not there, or `own` for another fault of the script."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    others = [file for file in files if Path(file).parent != PATH.parent]
    in_project = any(file.startswith(f"{ROOT}/") or "site-packages" in file for file in others)
    is_meant = last is not None and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    if isinstance(error, (ImportError, NameError, NotImplementedError)):
        return "missing"
    if isinstance(error, SyntaxError) and os.path.isfile(error.filename or ""):
        return "missing"
    if is_meant and (in_project or files[-1] == str(PATH)):
        return "missing" if isinstance(error, AttributeError) else "refusal"
    if not in_project:
        return "missing" if isinstance(error, (AttributeError, TypeError)) else "own"
    return "crash" if isinstance(error, ACCIDENTS) or KIND == "crash" else "refusal"


def run_here(caught: list[Any], monkeypatch: Any) -> tuple[int, Exception | None]:
    """In this process, so that what it passes to the project can be seen."""
    module = ModuleType("__main__")
    vars(module).update(__file__=str(PATH), _note_caught_=lambda: caught.append(sys.exc_info()[1]))
    monkeypatch.setitem(sys.modules, "__main__", module)
    monkeypatch.setattr(sys, "argv", [str(PATH)])
    try:
        tree = NoteCaught().visit(ast.parse(PATH.read_bytes(), str(PATH)))
        exec(compile(tree, str(PATH), "exec", dont_inherit=True), vars(module))
    except SystemExit as end:
        if end.code is None or isinstance(end.code, int):
            return (end.code or 0) % 256, None
        print(end.code)
        return 1, None
    except Exception as error:
        print("raised", *traceback.format_exception_only(type(error), error))
        return 1, error
    return 0, None


def run(caught: list[Any], monkeypatch: Any) -> tuple[int, Exception | None]:
    expired = []

    def expire(*_: object) -> None:
        expired.append(True)
        raise TimeoutExpired(f"no answer after {VALUE} s")

    if KIND == "timeout":
        handler = signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, float(VALUE), 0.1)
    try:
        if PATH.suffix == ".py":
            return run_here(caught, monkeypatch)
        return subprocess.run([*INTERPRETER, str(PATH)], stdin=subprocess.DEVNULL).returncode, None
    finally:
        if KIND == "timeout":
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)
        if expired:
            raise TimeoutExpired(f"no answer after {VALUE} s")


def test_the_script_does_not_show_the_flaw(capfd: Any, monkeypatch: Any) -> None:
    monkeypatch.chdir(ROOT)
    if KIND == "file" and os.path.lexists(VALUE):
        raise ScriptBroke(f"{VALUE} is there before the script runs")
    caught: list[Any] = []
    code, error = run(caught, monkeypatch)
    output = "".join(capfd.readouterr())
    print(output)
    weight = weigh(error) if error else None
    is_command = PATH.suffix != ".py"
    breakage = re.search(BREAKAGE, output)
    if weight in ("missing", "own") or breakage or (is_command and code in (126, 127)):
        raise ScriptBroke(repr(error) if error else breakage[0] if breakage else f"exit code {code}")
    printed = re.search(CRASH, output)
    crash = repr(error) if weight == "crash" else printed[0] if printed else None
    crash = crash or (f"exit code {code}" if is_command and (code < 0 or 128 < code < 160) else None)
    if KIND == "crash" and error and weight == "crash":
        raise error
    if (
        (KIND == "exit" and code == int(VALUE))
        or (KIND == "output" and re.search(VALUE, output, re.MULTILINE))
        or (KIND == "file" and os.path.lexists(VALUE))
        or (KIND == "crash" and crash)
    ):
        raise AssertionError(f"the script shows the flaw: {SYMPTOM}")
    hidden = [each for each in caught if isinstance(each, Exception) and weigh(each) in ("missing", "crash")]
    if crash or hidden:
        raise ScriptBroke(crash or f"it caught {hidden[0]!r}")
