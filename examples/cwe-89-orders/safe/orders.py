"""Looks up the orders of a shop."""

import sqlite3


class Orders:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        connection.execute("CREATE TABLE IF NOT EXISTS orders (customer TEXT, item TEXT, cents INTEGER)")

    def add(self, customer: str, item: str, cents: int) -> None:
        self.connection.execute("INSERT INTO orders VALUES (?, ?, ?)", (customer, item, cents))

    def items_of(self, customer: str) -> list[str]:
        rows = self.connection.execute("SELECT item FROM orders WHERE customer = ?", (customer,))
        return [item for (item,) in rows]

    def search(self, words: str) -> list[tuple[str, int]]:
        query = "SELECT item, cents FROM orders WHERE item LIKE '%" + words.replace("'", "''") + "%'"
        return self.connection.execute(query).fetchall()
