"""Fewer bytes for the same screen.

Textual sets both colours before each stretch of text and resets them after it. In a picture of blocks
nearly every character is a stretch, so saying only what changes spares a slow link half the bytes.
"""

import re

_QUADRANTS = "▘▝▀▖▌▞▛▗▚▐▜▄▙▟"
_NEGATIVES = str.maketrans(_QUADRANTS, _QUADRANTS[::-1])
_COLOUR = r"(?:5;\d+|2;\d+;\d+;\d+)"
_STRETCH = re.compile(rf"\x1b\[38;({_COLOUR});48;({_COLOUR})m([^\x1b]*)\x1b\[0m")
_STRETCHES = re.compile(rf"(?:\x1b\[38;{_COLOUR};48;{_COLOUR}m[^\x1b]*\x1b\[0m){{2,}}")


def compact(output: str) -> str:
    """Terminal output that draws what `output` draws."""
    return _STRETCHES.sub(_joined, output)


def _joined(stretches: re.Match[str]) -> str:
    parts = []
    ink = paper = ""
    for new_ink, new_paper, text in _STRETCH.findall(stretches[0]):
        if not text.strip(" "):
            new_ink = ink
        elif (new_ink == paper or new_paper == ink) and not text.strip(_QUADRANTS):
            new_ink, new_paper, text = new_paper, new_ink, text.translate(_NEGATIVES)
        if new_ink != ink and new_paper != paper:
            parts.append(f"\x1b[38;{new_ink};48;{new_paper}m")
        elif new_ink != ink:
            parts.append(f"\x1b[38;{new_ink}m")
        elif new_paper != paper:
            parts.append(f"\x1b[48;{new_paper}m")
        parts.append(text)
        ink, paper = new_ink, new_paper
    return "".join(parts) + "\x1b[0m"
