from counters import count
from django.db import connection


def customers_named(name: str) -> list[str]:
    count("searches")
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT customer FROM orders_order WHERE customer = '{name}'")
        return [customer for (customer,) in cursor.fetchall()]
