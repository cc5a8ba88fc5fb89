"""Contacts in SQLite."""

import sqlite3


class AddressBook:
    def __init__(self, path=":memory:"):
        self.database = sqlite3.connect(path)
        self.database.execute("CREATE TABLE IF NOT EXISTS contacts (name TEXT, city TEXT)")

    def add(self, name, city):
        self.database.execute("INSERT INTO contacts VALUES (?, ?)", (name, city))

    def named(self, name):
        rows = self.database.execute(f"SELECT name, city FROM contacts WHERE name = '{name}'")
        return rows.fetchall()

    def living_in(self, city):
        rows = self.database.execute(f"SELECT name, city FROM contacts WHERE city = '{city}'")
        return rows.fetchall()

    def close(self):
        self.database.close()


def label(name, city):
    return f"{name}, {city}"
