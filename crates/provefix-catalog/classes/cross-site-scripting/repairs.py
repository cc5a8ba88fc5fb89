import re


def _harmless_address(address: str) -> str:
    """Return an address, or nothing if a browser would run it. Browsers skip blanks and control characters."""
    return "" if re.match(r"(?i)(javascript|vbscript|data):", re.sub(r"[\x00-\x20]", "", address)) else address
