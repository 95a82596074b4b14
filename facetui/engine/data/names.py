"""What names tell: their natural order, whether a file may be a picture, and whose picture it is."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from facetui.engine.core.errors import FacetuiError

_PICTURES = (
    "apng arw avif bmp cr2 dcm dib dng gif heic heif ico j2k jfif jp2 jpe jpeg jpg jxl mpo nef pbm pcx "
    "pfm pgm png pnm ppm psd qoi ras sgi tga tif tiff webp"
)
_ARCHIVES = "7z bz2 gz rar tar tgz xz zip zst"
_VIDEOS = "avi m4v mkv mov mp4 mpeg mpg webm wmv"
_OTHERS = (
    "aae bad bak bat c cfg cpp csv dat db dll doc docx exe eye face faces faces-journal h h5 htm html "
    "identifier info ini ipynb json lnk log lst m mat md model mp3 npy npz ods onnx part pdf pickle pkl "
    "pt pth pts py pyc rst rtf sh sqlite sqlite3 svg tmp toml tsv txt url user wav xls xlsx xml xmp yaml yml"
)
PICTURE_EXTENSIONS = frozenset(_PICTURES.split())
ARCHIVE_EXTENSIONS = frozenset(_ARCHIVES.split())
VIDEO_EXTENSIONS = frozenset(_VIDEOS.split())
_LITTER_EXTENSIONS = ARCHIVE_EXTENSIONS.union(VIDEO_EXTENSIONS, _OTHERS.split())
_LITTER = r"(read_?me|licen[cs]e|copying|makefile|changelog|(md5|sha\d*)sums)\b.*|icon\r|.*~"
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found"})

_NUMBER = re.compile(r"([0-9]+)")
_COPY = re.compile(r"(?i)(?:\s*\(\d+\)| - copy| copy(?: \d+)?)+$")
_CAMERA = re.compile(
    r"(?i)_?(img|image|dsc[fn]?|pxl|pict?|photo|win|gopr|dji|frame)[ _-]?e?\d{4}|p\d{7}"
    r"|screen ?shot|whatsapp image|(19|20)\d\d-?[01]\d-?[0-3]\d[ _t-]\d\d"
)
# The person is the first group of the first pattern that fits.
_NAMINGS = (
    # subject_01, User.3.17: the word alone would name nobody
    re.compile(
        r"(?i)((?:person|subject|user|student|face|id|img|image|photo|pic|[a-z])[ ._-]\d+)(?:[ ._-]|$)"
    ),
    re.compile(r"([^\W\d_]*\d+)[._-]"),  # subject01.happy, yaleB01_P00A+000E+00, 12-03
    re.compile(r"(.+?)[ ._-]+\d+$"),  # Ana_Ruiz_0003, ana.02
)


def natural_key(text: str) -> tuple[str, str]:
    """A sort key that puts s2 before s10 and ignores case. Different texts never tie."""
    parts = _NUMBER.split(text.casefold().replace("/", "\0"))
    parts[1::2] = ["0" + chr(len(digits := part.lstrip("0"))) + digits for part in parts[1::2]]
    return "".join(parts), text


def composed(text: str) -> str:
    """One spelling for each accented letter: macOS stores é as e and an accent, others as one character."""
    return unicodedata.normalize("NFC", text)


def person_name(text: str) -> str:
    """A name without the differences that nobody can see."""
    text = text.encode(errors="backslashreplace").decode()  # a file's name need not be valid Unicode
    return composed(text).replace("\N{NO-BREAK SPACE}", " ").replace("\N{ZERO WIDTH SPACE}", "").strip()


def lookalikes(people: Iterable[str]) -> list[str]:
    """A note if two names differ only in case or punctuation, as when one was typed by hand."""
    seen: dict[str, str] = {}
    for name in sorted(set(people)):
        words = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split()
        letters = " ".join(words).strip(".")
        if (other := seen.setdefault(letters, name)) != name:
            return [f"{other!r} and {name!r} count as two people; if they are one, spell them alike"]
    return []


def extension(name: str) -> str:
    """What follows the last dot, in lower case."""
    _, dot, tail = name.rpartition(".")
    return tail.lower() if dot else ""


def is_hidden(name: str) -> bool:
    """Whether a file or folder is the system's, not the user's."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def may_be_picture(name: str) -> bool:
    """False only for files known to be something else: Yale's pictures are named like subject01.happy."""
    kind = extension(name)
    return kind in PICTURE_EXTENSIONS or not (
        kind in _LITTER_EXTENSIONS or re.fullmatch(_LITTER, name.lower())
    )


def guess_person(name: str) -> str | None:
    """The person in a file's name, or None if a camera chose the name."""
    stem = name if "." not in name or extension(name).isdigit() else name.rpartition(".")[0]
    stem = person_name(_COPY.sub("", stem)) or name
    if _CAMERA.match(stem):
        return None
    return next((match[1] for naming in _NAMINGS if (match := naming.match(stem))), stem)


def person_finder(pattern: str) -> Callable[[str], tuple[str, dict[str, str]]]:
    """--person as a function from a path to its person, which is "" if it does not match, and its attributes.

    The pattern is searched for in the file's name, or in the whole path if it has a slash. The person is the
    group named `person`, else the first group that took part, else the whole match. The other named groups
    are the attributes.
    """
    try:
        regex = re.compile(composed(pattern))
    except (re.error, OverflowError) as error:
        raise FacetuiError(f"--person {pattern} is not a regular expression: {error}") from None

    def find(path: str) -> tuple[str, dict[str, str]]:
        match = regex.search(composed(path if "/" in pattern else path.rpartition("/")[2]))
        if not match:
            return "", {}
        groups = [match["person"]] if "person" in regex.groupindex else match.groups() or [match[0]]
        attributes = {
            name: person_name(text) for name, text in match.groupdict("").items() if name != "person"
        }
        return person_name(next(filter(None, groups), "")), attributes

    return find
