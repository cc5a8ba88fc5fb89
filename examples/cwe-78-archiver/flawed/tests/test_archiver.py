import pathlib
import tempfile
import unittest

from archiver import summary


class SummaryTest(unittest.TestCase):
    def test_lines_are_added_up(self):
        with tempfile.TemporaryDirectory() as folder:
            log = pathlib.Path(folder, "web server.log")
            log.write_text("started\nstopped\n")
            self.assertEqual(summary([str(log), str(log)]), "4 lines in 2 files")
