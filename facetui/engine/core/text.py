"""Users' names and paths, made safe to show."""

import re

# Controls, line separators, marks that reorder text, and non-characters. Joiners stay: scripts need them.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def plain(text: str) -> str:
    r"""`text` with whatever a terminal would obey, or could not encode, spelled out: \n, \x1b, \u202e."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
