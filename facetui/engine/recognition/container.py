"""The bytes of a model file: a JSON header and named arrays, each with a checksum. See docs/model-file.md."""

import json
import math
import mmap
import os
import struct
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.filekinds import MODEL_MAGIC

FORMAT = 2
START = struct.Struct("<8sII")  # magic, format, length of the header
_CHECKSUM = struct.Struct("<I")
_ALIGN = 64
_MAPPED_FROM = 32 << 20  # bytes of file; a smaller one is read, which is as quick
_MAY_REPLACE_MAPPED = os.name == "posix"  # Windows would refuse to save over a model that is open

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Container:
    """A file that has been opened. Whatever is wrong with it is raised as a ValueError."""

    header: dict[str, Any]
    arrays: Arrays  # views of the file: nothing is allocated, whatever the header claims
    is_mapped: bool
    check: Callable[[Iterable[str]], None]  # compares these arrays with their checksums


def read_container(stream: BinaryIO) -> Container:
    """`stream` is a file with a valid start, of this format or an earlier one."""
    is_mapped = os.fstat(stream.fileno()).st_size >= _MAPPED_FROM and _MAY_REPLACE_MAPPED
    stream.seek(0)
    if is_mapped:
        content = np.frombuffer(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    else:
        content = np.fromfile(stream, np.uint8)
    _, version, header_length = START.unpack_from(content.data)
    header_end = START.size + header_length
    # Format 1 ends with one checksum of everything. Format 2 has the header's after the header.
    checked = len(content) - _CHECKSUM.size if version == 1 else header_end
    stored = content[checked : checked + _CHECKSUM.size].tobytes()
    if stored != _CHECKSUM.pack(zlib.crc32(content[:checked].data)):
        raise ValueError("its checksum is wrong")
    header = json.loads(content[START.size : header_end].tobytes())
    data = content[header_end:checked] if version == 1 else content[header_end + _CHECKSUM.size :]
    arrays, spans = {}, {}
    for name, kind, shape, offset, *checksum in header["arrays"]:
        dtype = np.dtype(kind)
        end = offset + math.prod(map(int, shape)) * dtype.itemsize
        if dtype.kind not in "biuf" or not 0 <= offset <= end <= len(data):
            raise ValueError(f"{name} claims more than the file holds")
        arrays[name] = data[offset:end].view(dtype).reshape(shape)
        spans[name] = data[offset : _padded(end)], checksum
    if version > 1 and len(data) != header["data_length"]:
        raise ValueError("it is not as long as it should be")

    def check(names: Iterable[str]) -> None:
        for name in names if version > 1 else ():
            span, [checksum] = spans[name]
            if zlib.crc32(span.data) != checksum:
                raise ValueError(f"the checksum of {name} is wrong")

    return Container(header, arrays, is_mapped, check)


def write_container(stream: BinaryIO, header: Mapping[str, Any], arrays: Arrays) -> None:
    listed, pieces, offset = [], [], 0
    for name, array in arrays.items():
        stored = np.asarray(array, array.dtype.newbyteorder("<"), "C")
        content, padding = stored.reshape(-1).view(np.uint8).data, bytes(-stored.nbytes % _ALIGN)
        listed.append(
            (name, stored.dtype.str, stored.shape, offset, zlib.crc32(padding, zlib.crc32(content)))
        )
        pieces += [content, memoryview(padding)]
        offset += _padded(stored.nbytes)
    text = json.dumps({**header, "arrays": listed, "data_length": offset}).encode()
    text += b" " * (-(START.size + len(text) + _CHECKSUM.size) % _ALIGN)
    front = START.pack(MODEL_MAGIC, FORMAT, len(text)) + text
    stream.write(front + _CHECKSUM.pack(zlib.crc32(front)))
    for piece in pieces:
        stream.write(piece)


def _padded(length: int) -> int:
    return length + -length % _ALIGN
