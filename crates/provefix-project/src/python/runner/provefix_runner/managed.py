"""Does around the tests what `manage.py test` does, through the project's own TEST_RUNNER."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import Any


class Managed:
    def __init__(self, folder: str, settings: str) -> None:
        sys.path.insert(0, os.path.abspath(folder))
        os.environ["DJANGO_SETTINGS_MODULE"] = settings
        import_module("django").setup()
        make_runner = import_module("django.test.utils").get_runner(import_module("django.conf").settings)
        # A test database that the checkpoint holds is migrated already.
        self.runner = make_runner(verbosity=0, interactive=False, keepdb=True)
        self.runner.setup_test_environment()

    def sort(self, items: list[Any]) -> None:
        """Tests that roll back go before those that empty the database."""
        kinds = import_module("django.test")

        def rank(item: Any) -> tuple[bool, bool]:
            own = getattr(item, "cls", None) or object
            return not issubclass(own, kinds.TestCase), not issubclass(own, kinds.SimpleTestCase)

        items.sort(key=rank)

    def create_databases(self, items: list[Any]) -> None:
        wanted = [getattr(getattr(item, "cls", None), "databases", "__all__") for item in items]
        aliases = None if "__all__" in wanted else {alias for own in wanted for alias in own}
        self.runner.setup_databases(aliases=aliases)
