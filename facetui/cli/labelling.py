"""label, and its actions."""

from typing import TYPE_CHECKING, Any

import click

import facetui
from facetui.cli.options import PATH, strictness_option, with_output
from facetui.cli.output import Output

if TYPE_CHECKING:
    from facetui.api.labelling import Edit, Labeller

_faces = click.argument("faces", metavar="FACES...", nargs=-1, required=True)
_suggestions = click.argument("numbers", metavar="NUMBER...", type=int, nargs=-1, required=True)


@click.group(subcommand_metavar="ACTION [ARGS]...")
@click.argument("collection", type=PATH)
@strictness_option
def label(collection: str, strictness: float) -> None:
    """Change the labels of COLLECTION, as the workbench's People pane does. Each edit is saved at once.

    \b
    FACES are any of:
      17             a face, by the number that `cluster` and `find` show
      group:17       the group that holds that face
      Ana            all of a person's faces; if a name is a number, write person:7 or face:7
      IMG_0042.jpg   the main face of a photo

    \b
    Examples:
      facetui label photos.faces name group:17 --as Ana
      facetui label photos.faces merge Ana "Ana Ruiz"
      facetui label photos.faces suggest
    """


@label.command()
@_faces
@click.option("--as", "person", metavar="NAME", required=True, help="A new name, or someone's.")
@with_output
def name(out: Output, faces: tuple[str, ...], person: str) -> None:
    """Give faces a name, or rename a person."""
    _tell(out, _open().name(faces, person))


@label.command()
@_faces
@with_output
def unname(out: Output, faces: tuple[str, ...]) -> None:
    """Take the name from faces."""
    _tell(out, _open().unname(faces))


@label.command()
@_faces
@click.option("--to", metavar="NAME|FACE", required=True, help="A person, or a face of the group to join.")
@with_output
def move(out: Output, faces: tuple[str, ...], to: str) -> None:
    """Move faces to another person or group."""
    _tell(out, _open().move(faces, to))


@label.command()
@click.argument("groups", metavar="NAME|FACE...", nargs=-1, required=True)
@with_output
def merge(out: Output, groups: tuple[str, ...]) -> None:
    """Make people or groups one, under the first name."""
    _tell(out, _open().merge(groups))


@label.command()
@_faces
@click.option("--as", "person", metavar="NAME", help="Their name, if you know it.")
@with_output
def split(out: Output, faces: tuple[str, ...], person: str | None) -> None:
    """Make faces another person than the rest of their group."""
    _tell(out, _open().split(faces, person))


@label.command()
@_faces
@with_output
def exclude(out: Output, faces: tuple[str, ...]) -> None:
    """Leave faces out of groups, searches and data sets."""
    _tell(out, _open().exclude(faces))


@label.command()
@_faces
@with_output
def restore(out: Output, faces: tuple[str, ...]) -> None:
    """Bring back excluded faces."""
    _tell(out, _open().restore(faces))


@label.command()
@with_output
def suggest(out: Output) -> None:
    """List likely wrong labels, merges, splits and names."""
    from facetui.render.collections import suggestions_report

    review = _open().review(out.progress)
    out.emit(
        lambda: suggestions_report(review, out.shows_pictures),
        review.to_json,
        lambda: (each | {"faces": len(each["faces"])} for each in review.to_json()["suggestions"]),
    )


@label.command()
@_suggestions
@with_output
def accept(out: Output, numbers: tuple[int, ...]) -> None:
    """Do what suggestions say."""
    labeller = _open()
    _tell(out, *map(labeller.accept, [labeller.suggestion(each) for each in numbers]))


@label.command()
@_suggestions
@with_output
def reject(out: Output, numbers: tuple[int, ...]) -> None:
    """Decline suggestions for good."""
    labeller = _open()
    _tell(out, *map(labeller.reject, [labeller.suggestion(each) for each in numbers]))


@label.command()
@with_output
def undo(out: Output) -> None:
    """Take back the last edit."""
    _tell(out, _open().undo(), before="undone: ")


@label.command()
@with_output
def log(out: Output) -> None:
    """List the edits that can be undone."""
    from facetui.render.collections import log_report

    edits = _open().log()
    out.emit(lambda: log_report(edits), lambda: [each.to_json() for each in edits], lambda: map(_row, edits))


@label.command()
@click.argument("person", metavar="NAME")
@with_output
def forget(out: Output, person: str) -> None:
    """Delete a person's faces and name for good.

    Unnamed faces that are surely theirs go too. No photo is touched, and a scan does not bring
    them back.
    """
    from facetui.render.collections import forgotten_words
    from facetui.render.document import Remark

    done = _open().forget(person)
    row = {key: len(value) if isinstance(value, list) else value for key, value in done._asdict().items()}
    out.emit(lambda: [Remark(forgotten_words(person, done), "good")], done._asdict, lambda: [row])


def _open() -> "Labeller":
    """Not in the group's own function, which also runs before an action's --help."""
    group = click.get_current_context().parent
    assert group is not None
    return facetui.label(**group.params)


def _tell(out: Output, *edits: "Edit | None", before: str = "") -> None:
    from facetui.render.collections import edit_words
    from facetui.render.document import Remark

    made = [each for each in edits if each]
    out.emit(
        lambda: [Remark(before + edit_words(each), "good" if each else "doubt") for each in edits],
        lambda: [each.to_json() for each in made],
        lambda: map(_row, made),
    )


def _row(edit: "Edit") -> dict[str, Any]:
    return edit.to_json() | {"people": "; ".join(edit.people)}
