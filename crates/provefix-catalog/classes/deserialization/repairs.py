import io
import pickle
from typing import IO, Any

_PLAIN_TYPES = {
    "datetime.date",
    "datetime.datetime",
    "datetime.time",
    "datetime.timedelta",
    "datetime.timezone",
    "decimal.Decimal",
    "collections.OrderedDict",
    "builtins.complex",
    "builtins.frozenset",
    "builtins.set",
}


class _PlainUnpickler(pickle.Unpickler):
    """Looks up no class or function but the listed ones, since a pickle can call whatever it names."""

    def find_class(self, module: str, name: str) -> Any:
        if module + "." + name not in _PLAIN_TYPES:
            raise pickle.UnpicklingError("%s.%s is not allowed" % (module, name))
        return super().find_class(module, name)


def _plain_load(stream: IO[bytes], **options: Any) -> Any:
    return _PlainUnpickler(stream, **options).load()


def _plain_loads(data: bytes, **options: Any) -> Any:
    return _PlainUnpickler(io.BytesIO(data), **options).load()
