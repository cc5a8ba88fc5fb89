import os
import pathlib
from unittest import mock

PROGRAM = None


def run_with_stand_in(send, value, root):
    """Replaces the program by one that notes its arguments. Gives what happened, and those of the first call."""
    folder, notes, program = (
        lay_out(root),
        pathlib.Path(root, "arguments"),
        pathlib.Path(root, "bin", PROGRAM or "none"),
    )
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\n[ -e "{notes}" ] || printf "%s\\n" "$@" > "{notes}"\n')
    program.chmod(0o755)
    with mock.patch.dict(os.environ, PATH=str(program.parent) + os.pathsep + os.environ["PATH"]):
        seen = attempt(send, value, folder)
    return seen, notes.read_text().splitlines() if notes.exists() else None


def check_attack(send, attack, root):
    run_with_stand_in(send, aim(attack, root), root)
    assert not os.path.exists(aim("{marker}", root)), "the input ran as a command"


def outcome(send, value, root):
    seen, arguments = run_with_stand_in(send, value, root)
    if not (value.isalnum() if arguments is None else any(value in argument for argument in arguments)):
        return "mangles it"
    return f"{settled(seen, root)}, and runs {PROGRAM} with {arguments}".replace(root, "")
