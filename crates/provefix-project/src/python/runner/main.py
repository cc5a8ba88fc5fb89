"""Runs pytest as the request file says, and writes what happens as JSON lines."""

import gc
import os
import sys


def main() -> int:
    # Nearly all that a start allocates lives on. The plug-in turns the collector on before the first test.
    gc.disable()
    import pytest
    from provefix_runner.plugin import Runner

    runner = Runner(os.path.dirname(os.path.abspath(__file__)))
    arguments = runner.request["arguments"]
    # As `python -m pytest` does, but only now, so that no file of the project stands in for pytest.
    sys.path[0] = os.getcwd()
    sys.argv = ["pytest", *arguments]
    return int(pytest.main(arguments, plugins=[runner]))


if __name__ == "__main__":
    code = main()
    sys.stdout.flush()
    sys.stderr.flush()
    # The sandbox is thrown away, so an orderly end of the interpreter would only take time.
    os._exit(code)
