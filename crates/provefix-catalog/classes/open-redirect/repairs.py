import re


def _local_address(address: str) -> str:
    """Return an address on this site. Browsers skip control characters, and read a backslash as a slash."""
    return "/" if re.match(r"[^/?#]*:|([\x00-\x20]*[/\\]){2}", address) else address
