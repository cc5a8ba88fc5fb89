import ast

_HARMLESS_BUILTINS = {
    function.__name__: function
    for function in (abs, all, any, bool, float, int, len, max, min, pow, round, sorted, str, sum)
}


def _tree_without_attributes(tree: ast.AST) -> ast.AST:
    """Return an expression, unless it looks up an attribute: from any object, attributes lead to all of Python."""
    if any(isinstance(node, ast.Attribute) for node in ast.walk(tree)):
        raise SyntaxError("attributes are not allowed")
    return tree


def _without_attributes(text: str) -> str:
    _tree_without_attributes(ast.parse(text.strip()))
    return text


def _as_literal(text: str) -> str:
    """Return a string literal for `text`, in which backslash escapes work and quotes end nothing."""
    return repr(text.encode("latin-1", "backslashreplace").decode("unicode_escape"))
