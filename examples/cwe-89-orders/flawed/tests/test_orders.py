import sqlite3

import pytest
from orders import Orders


@pytest.fixture
def orders():
    orders = Orders(sqlite3.connect(":memory:"))
    orders.add("ann", "green tea", 450)
    orders.add("bo", "coffee", 300)
    return orders


def test_a_customer_sees_their_own_items(orders):
    assert orders.items_of("ann") == ["green tea"]


def test_a_search_finds_part_of_a_name(orders):
    assert orders.search("tea") == [("green tea", 450)]
