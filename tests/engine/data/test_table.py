import bz2
import gzip
import lzma

import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.table import Row, find_header, read_rows


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "table.csv").write_bytes(data)
        return read_rows(tmp_path / "table.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        'a b,"Ruiz, Ana"\nc,007\n',
        "a b;Ruiz, Ana\rc;007",
        "\ufeffa b\tRuiz, Ana\r\n\r\nc\t007\r\n",
        'sep=;\r\n"a b"; "Ruiz, Ana" \r\n;;\r\nc;007;;\r\n',
        "sep=|\na b|Ruiz, Ana\nc|007\n",
    ],
)
def test_every_dialect_gives_the_same_cells(read, text):
    assert [row.cells for row in read(text.encode())] == [["a b", "Ruiz, Ana"], ["c", "007"]]


def test_rows_know_the_line_they_start_on(read):
    assert [row.line for row in read(b'\na,"b\nc"\n\nd,e\n')] == [2, 5]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a;José\n".encode() + "b;José\n".encode("cp1252"), "mixed"),
        (gzip.compress(b"a;b\n" * 99)[:-9], "cut short"),
        (gzip.compress(b"\x89PNG\r\n\x1a\n"), "it is a picture"),
        (b"SQLite format 3\0", "SQLite"),
        (bytes(range(256)), "binary file"),
        (b'a;b\nc;"d\ne;f\n', "line 2: .*quotes"),
        (b"PK\3\4" + bytes(26) + b"[Content_Types].xml", "spreadsheet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_what_is_not_a_table_is_explained(read, data, message):
    with pytest.raises(FacetuiError, match=message):
        read(data)


def test_a_header_is_found_under_a_title_in_any_case_and_order():
    rows = [Row(1, ["Faces"]), Row(2, ["X", "File Name"]), Row(3, ["4", "a.png"]), Row(4, ["X", "File Name"])]
    names = {"path": ["path", "file_name"], "x": ["x"], "y": ["y"]}
    assert find_header(rows, names, optional=["y"]) == ({"path": 1, "x": 0}, [rows[2]])
    assert find_header(rows, names) is None


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["José", "Zoë", "Åsa", "Ñuño", "O\u2019Neil", "Šimon"])
def test_one_accented_name_survives_every_encoding(read, encoding, name):
    for text in (f"a.png;{name}", f"a.png;{name}\r\n", "a.png;Ana\r\n" * 200 + f"a.png;{name}\r\n"):
        assert read(text.encode(encoding))[-1].cells == ["a.png", name]


@pytest.mark.parametrize("compression", [gzip, bz2, lzma])
def test_compressed_text_is_read(read, compression):
    assert read(compression.compress("a;김민준\n".encode("utf-16"))) == [Row(1, ["a", "김민준"])]
