"""How files of pairs and of scores say that a trial is of one person, or of two."""

import re

_GENUINE = "yes y true same match matched genuine mated target positive pos"
_IMPOSTOR = (
    "no n false different diff mismatch mismatched nonmatch nomatch notsame impostor imposter nonmated "
    "nontarget negative neg"
)
_WORDS = dict.fromkeys(_GENUINE.split(), True) | dict.fromkeys(_IMPOSTOR.split(), False)
_NUMBERS: dict[float, bool] = {1: True, 0: False, -1: False}


def is_genuine(label: str) -> bool | None:
    """True for 1 or a word such as `same`, False for 0, -1 or `different`, and None for what is no label."""
    try:
        number = float(label.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return _WORDS.get(re.sub(r"(?<=\w)[ _-](?=\w)", "", label.lower()))
    return None if "_" in label else _NUMBERS.get(number)  # float() reads 0_1 as 1
