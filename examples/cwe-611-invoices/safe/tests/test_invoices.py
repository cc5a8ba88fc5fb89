from invoices import read_invoice


def test_fields_are_read():
    invoice = read_invoice(b"<invoice><!-- due --><supplier>Tea &amp; Co</supplier><total>12</total></invoice>")
    assert (invoice["supplier"], invoice["total"]) == ("Tea & Co", "12")
