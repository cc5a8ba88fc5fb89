class RegressionTest(unittest.TestCase):
    def test_attack_has_no_effect(self):
        for send in SENDERS:
            for attack in ATTACKS.values():
                with tempfile.TemporaryDirectory() as root:
                    check_attack(send, attack, root)

    def test_ordinary_input_works_as_before(self):
        for send, value, expected in ORDINARY:
            with tempfile.TemporaryDirectory() as root:
                self.assertEqual(outcome(send, value, root)[: len(expected)], expected)
