"""Telling folders that are conditions, such as poses or sessions, from folders that are people."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from facetui.engine.data.names import guess_person

_CONDITIONS = (
    "neutral normal smile smiling smiles nonsmiling happy sad angry anger surprise surprised fear fearful "
    "disgust disgusted sleepy wink scream serious expression front frontal profile side left right up down "
    "pose angle yaw view light lighting illumination leftlight rightlight centerlight bright dark dim shadow "
    "flash indoor indoors outdoor outdoors day night morning evening glasses noglasses sunglasses scarf hat "
    "mask masked unmasked occluded makeup session visit week round trial take condition camera cam webcam "
    "phone near far before after young old original blurred noisy visible infrared nir thermal sketch"
)
_CONDITION_WORDS = frozenset(_CONDITIONS.split())
_PERSON_NUMBER = re.compile(r"(?i)(person|subject|user|student|participant)[ ._-]?\d+")
_PICTURE_NUMBER = re.compile(r"(?i)(img|image|photo|pic|picture|face|frame|sample|shot|[a-z])?[\W\d_]*")
_DATE = re.compile(r"(19|20)\d\d([ ._-]\d\d){0,2}")


def are_conditions(names: Collection[str]) -> bool:
    """Whether there are several names, and over two thirds of them have a word like smiling or session."""
    words = (re.findall(r"[^\W\d_]+", name.lower()) for name in names)
    conditions = sum(not _CONDITION_WORDS.isdisjoint(each) for each in words)
    return len(names) > 1 and 3 * conditions > 2 * len(names)


def are_occasions(names: Collection[str]) -> bool:
    """Whether they are conditions or dates, as the folders inside a person's are."""
    return are_conditions(names) or all(
        _DATE.fullmatch(name) or name.lower() in _CONDITION_WORDS for name in names
    )


def shared_names(contents: Iterable[Collection[str]]) -> list[str]:
    """The names that most of several folders hold, if these are most of what they hold; else none."""
    folders = list(contents)
    counts = Counter(name for names in folders for name in names)
    shared = [name for name, count in counts.items() if 2 * count > len(folders) > 1]
    return shared if 2 * sum(counts[name] for name in shared) > counts.total() else []


def files_are_people(folders: Mapping[str, Collection[str]], notes: list[str]) -> bool:
    """For the file names in each of some folders side by side. A guess or a doubt is added to `notes`."""
    files = shared_names(folders.values())
    people = sorted({person for person in map(guess_person, files) if person})
    if len(people) < 2 or are_conditions(people):
        return False
    folder = min(folders)
    if are_conditions(folders) or all(map(_PERSON_NUMBER.fullmatch, people)):
        notes.append(
            f"the folders, such as {folder}, hold the same file names, so they were taken for conditions "
            f"and the files, such as {people[0]}, for people; if the folders are the people, "
            "use --person '([^/]+)/[^/]+$'"
        )
        return True
    if not all(map(_PICTURE_NUMBER.fullmatch, people)):
        notes.append(
            f"the folders, such as {folder}, were taken for people though they hold the same file names; "
            f"if they are conditions and the files, such as {people[0]}, are the people, "
            "use --person '^[^.]+'"
        )
    return False
