import unittest

from addressbook import AddressBook, label


class AddressBookTest(unittest.TestCase):
    def setUp(self):
        self.book = AddressBook()
        self.addCleanup(self.book.close)
        self.book.add("Ada", "London")
        self.book.add("Grace", "Arlington")

    def test_finds_by_name(self):
        self.assertEqual(self.book.named("Ada"), [("Ada", "London")])

    def test_finds_by_city(self):
        self.assertEqual(self.book.living_in("Arlington"), [("Grace", "Arlington")])

    def test_a_stranger_is_not_found(self):
        self.assertEqual(self.book.named("Charles"), [])

    def test_a_label_has_the_name(self):
        self.assertIn("Ada", label("Ada", "London"))
