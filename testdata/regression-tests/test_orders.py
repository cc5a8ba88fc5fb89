from django.test import TestCase
from orders.models import Order
from orders.search import customers_named


class InjectionTests(TestCase):
    def test_a_quote_does_not_widen_the_search(self):
        Order.objects.create(customer="Ada")
        self.assertEqual(customers_named("x' OR '1'='1"), [])
