"""Pickles of plain data and numeric arrays. Nothing that a pickle names is imported or called."""

import pickle
import re
from typing import IO, Any

import numpy as np

from facetui.engine.core.errors import FacetuiError


def load_plain(stream: IO[bytes]) -> Any:
    """Python 2's strings come as bytes. Pass anything that may be an array through `unwrapped`."""
    return _PlainUnpickler(stream, encoding="bytes").load()


def unwrapped(value: Any) -> Any:
    return value.array if isinstance(value, _PickledArray) else value


class _PickledType:
    """Stands in for numpy.dtype, whose own state can declare raw bytes to be pointers."""

    def __init__(self, code: str | bytes, *_: object) -> None:
        self.code = _text(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = _text(state[1]) + self.code  # the byte order


class _PickledArray:
    """Stands in for numpy.ndarray. An array of objects becomes a list."""

    def __init__(self, *_: object) -> None:
        self.array: Any = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, shape, kind, is_fortran, data = state
        self.array = data if isinstance(data, list) else _array(data, kind, shape, "F" if is_fortran else "C")


class _PlainUnpickler(pickle._Unpickler):
    """The Python unpickler: the C one allocates as large a memo as a damaged file asks for."""

    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy":
            if name in ("ndarray", "_reconstruct"):
                return _PickledArray
            if name == "dtype":
                return _PickledType
            if name == "scalar":
                return lambda kind, data: _array(data, kind, (), "C").item()
            if name == "_frombuffer":
                return lambda data, kind, shape, order: _array(data, kind, shape, order)
        # The older protocols spell bytes as a call.
        if (module, name) == ("_codecs", "encode"):
            return lambda text, _: text.encode("latin-1")
        if module in ("builtins", "__builtin__") and name in ("bytes", "bytearray"):
            return lambda data=b"", *_: data.encode("latin-1") if isinstance(data, str) else data[:]
        raise FacetuiError(
            f"it names {f'{module}.{name}'[:80]!r}, which is not plain data and could run code"
        )


def _array(data: bytes, kind: _PickledType, shape: tuple[int, ...], order: Any) -> Any:
    if not re.fullmatch(r"[<>|=][biuf][1248]", kind.code):
        raise FacetuiError("it holds an array of something other than numbers")
    return np.frombuffer(data, kind.code).reshape(shape, order=order)


def _text(value: str | bytes) -> str:
    return value.decode("ascii") if isinstance(value, bytes) else value
