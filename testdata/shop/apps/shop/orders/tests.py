import subprocess

from counters import count
from django.test import SimpleTestCase, TestCase

from orders.models import Order
from orders.search import customers_named


class SearchTests(TestCase):
    def test_a_customer_is_found_by_name(self):
        Order.objects.bulk_create([Order(customer="Ada"), Order(customer="Grace")])
        self.assertEqual(customers_named("Ada"), ["Ada"])


class FreshDataTests(SimpleTestCase):
    """Each passes only once on the data that the set-up left."""

    def test_redis(self):
        self.assertEqual(count("trials"), 42)

    def test_postgresql(self):
        subprocess.run(["psql", "shop", "--command", "INSERT INTO trials VALUES (true)"], check=True)
