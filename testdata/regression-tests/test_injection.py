import unittest

from addressbook import AddressBook


class InjectionTest(unittest.TestCase):
    def setUp(self):
        self.book = AddressBook()
        self.addCleanup(self.book.close)
        self.book.add("Ada", "London")

    def test_a_name_is_not_read_as_sql(self):
        self.assertEqual(self.book.named("x' OR '1'='1"), [])

    def test_a_name_is_found(self):
        self.assertEqual(self.book.named("Ada"), [("Ada", "London")])
