import re


def _sql_text(text: str) -> str:
    """Make `text` safe between single quotes."""
    return text.replace("'", "''")


def _sql_names(names: str) -> str:
    """Return a list of columns or tables, unless it has more in it than names and directions."""
    for name in names.split(","):
        if not re.match(r"(?i) *[\w.]+( +asc| +desc)? *\Z", name):
            raise ValueError("%r is not a name" % name)
    return names


def _sql_number(number: str) -> str:
    """Return the text of a number, and refuse any other."""
    float(number)
    return number
