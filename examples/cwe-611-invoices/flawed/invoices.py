"""Reads the invoices that suppliers send as XML."""

from lxml import etree


def read_invoice(document: bytes) -> dict[str, str]:
    parser = etree.XMLParser(remove_comments=True, resolve_entities=True)
    root = etree.fromstring(document, parser)
    return {element.tag: element.text or "" for element in root.iter(etree.Element)}
