import ctypes


def byte_at(body, offset):
    """The byte at an offset that the message itself gives."""
    buffer = ctypes.create_string_buffer(body)
    return ctypes.string_at(ctypes.addressof(buffer) + offset, 1)
