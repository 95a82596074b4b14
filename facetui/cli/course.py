"""course: the flags, files and printed lines of the eigenfaces course program."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from facetui.cli.options import PATH, Command, given, settings_options
from facetui.cli.output import Output
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_COMPONENTS, MAX_FACE_SIDE, MAX_FACES, MIN_FACE_SIDE
from facetui.engine.core.paths import resolve
from facetui.engine.core.settings import POSITIVE, Size, number, one_of, whole
from facetui.engine.core.text import plain
from facetui.engine.course import formats, program
from facetui.engine.data.images import read_image
from facetui.engine.data.lists import listed_paths
from facetui.engine.data.saving import save_image
from facetui.engine.detection.settings import DetectorOptions
from facetui.engine.inspection.morphing import blend
from facetui.engine.inspection.viewer import Viewer
from facetui.engine.recognition.facespace import FaceSpace

_USUAL_PROBES = "smiling_cropped/list.txt"
_CUES = ["mean_colour", "colour_limit", "skin_vote", "skin_tolerance", "skin_brightness", "learnt_colour"]
_SIDE = whole(MIN_FACE_SIDE, MAX_FACE_SIDE)
_SCALE = next(each.kind for each in DetectorOptions.options() if each.name == "min_scale")
# By the word in a flag's usage. Any other word stands for a path or a name.
_KINDS = {
    "P": whole(1, MAX_COMPONENTS),
    "WIDTH": _SIDE,
    "HEIGHT": _SIDE,
    "N": whole(1, MAX_FACES),
    "MAXMSE": number("a number"),
    "DISTANCE": number("a number, such as 0.5"),
    "MIN": _SCALE,
    "MAX": _SCALE,
    "STEP": POSITIVE,
    "crop|mark": one_of(("crop", "mark")),
}


def _print(line: str) -> None:
    click.echo(plain(line))


def _space(out: Output, path: str) -> FaceSpace:
    space = formats.read_face_file(path)
    if note := formats.skew_note(space):
        out.notice(note)
    return space


def _space_and_users(out: Output, face_file: str, user_file: str) -> tuple[FaceSpace, formats.Userbase]:
    space = _space(out, face_file)
    return space, formats.read_user_file(user_file, len(space.eigenfaces))


def _spare(inputs: Iterable[str], outputs: Iterable[str]) -> None:
    """Like the program, these flags replace earlier results. Unlike it, they never replace an input."""
    existing = [output for output in outputs if Path(output).exists()]
    for path in inputs:
        if any(Path(resolve(path)).samefile(output) for output in existing):
            raise FacetuiError(
                f"{path} is an input, and a result would be written over it; rename one of them"
            )


def _write_here(pictures: Mapping[str, Pixels], *inputs: str) -> None:
    _spare(inputs, [f"{name}.tga" for name in pictures])
    for name, picture in pictures.items():
        save_image(picture, f"{name}.tga")


def _eigenfaces(out: Output, count: int, width: int, height: int, listing: str, face_file: str) -> None:
    """Also writes average_face.tga and eigen_face_N.tga."""
    listed = listed_paths(listing)
    inputs = [listing, *(path for _, path in listed)]
    _spare(inputs, [face_file])
    space = program.learn_space(listed, count, Size(width, height), out.progress)
    if (rank := len(space.eigenfaces)) < count:
        out.notice(f"{count} eigenfaces were reduced to {rank}, the rank of the {len(listed)} faces")
    _write_here(program.space_pictures(space, count), *inputs)
    formats.write_face_file(space, face_file)


def _projectface(out: Output, image: str, face_file: str) -> None:
    """Writes original.tga, reconstruction.tga and average_face.tga."""
    _write_here(program.projection_pictures(_space(out, face_file), image), image, face_file)


def _constructuserbase(out: Output, face_file: str, listing: str, user_file: str) -> None:
    """A user's name is the path without its extension."""
    space, listed = _space(out, face_file), listed_paths(listing)
    _spare([face_file, listing, *(path for _, path in listed)], [user_file])
    formats.write_user_file(program.build_userbase(space, listed, out.progress), user_file)


def _isface(out: Output, image: str, face_file: str, most: float) -> None:
    """By the MSE of its pixels from their reconstruction."""
    error = program.reconstruction_error(_space(out, face_file), image)
    _print(f"Image '{image}' is {'' if error <= most else 'not '}a face; MSE: {error:g}")


def _verifyface(out: Output, image: str, user_file: str, name: str, face_file: str, most: float) -> None:
    """By the MSE of its coefficients from the user's."""
    error = program.claim_error(*_space_and_users(out, face_file, user_file), image, name)
    _print(f"MSE: {error:g}")
    _print(f"Image '{image}' is {'' if error <= most else 'not '}a picture of {name}'s face.")


def _recognizeface(out: Output, image: str, user_file: str, face_file: str, count: int) -> None:
    """Lists the N closest users."""
    ranked = program.ranked_users(*_space_and_users(out, face_file, user_file), image, count)
    _print(f"Face '{image}' recognized as being closest too:")  # the program's spelling
    for rank, (name, error) in enumerate(ranked):
        _print(f"{rank}: {name}; MSE: {error:g}")


def _findface(
    out: Output,
    image: str,
    face_file: str,
    least: float,
    most: float,
    step: float,
    mode: str,
    count: int,
    result: str,
    **search: Any,
) -> None:
    """Marks the best N windows over these scales, or crops the best."""
    count = count if mode == "mark" else 1
    scales = {"min_scale": least, "max_scale": most, "scale_step": step}
    options = DetectorOptions.of(
        {"detector": "eigenfaces", "score": "plain", "top": count, **scales, **search}
    )
    for note in options.notes:
        out.notice(note)
    space, picture = _space(out, face_file), read_image(image).image
    _spare([image, face_file], [result])
    boxes = program.find_faces(space, picture, options, out.progress)
    if mode == "crop" and not boxes:
        raise FacetuiError(f"there is nothing to crop: every window of {image} is flat or vetoed")
    if len(boxes) < count:
        out.notice(f"marked {len(boxes)} of {count}: the other windows overlap these, or are flat or vetoed")
    pixels = program.marked(picture, boxes) if mode == "mark" else program.cropped(picture, boxes[0])
    save_image(pixels, result, "tga")


def _morphfaces(out: Output, first: str, second: str, face_file: str, at: float, result: str) -> None:
    """0 is IMAGE1 and 1 is IMAGE2. OUT is a TGA, whatever its name."""
    space = _space(out, face_file)
    start, end = program.coefficients_of(space, [first, second])
    _spare([first, second, face_file], [result])
    save_image(Viewer.of(space).face(blend(start, end, at)), result, "tga")


def _testverification(out: Output, user_file: str, face_file: str, listing: str = _USUAL_PROBES) -> None:
    """Prints both error rates by threshold. A LIST of probes may follow; else smiling_cropped/list.txt."""
    space, users = _space_and_users(out, face_file, user_file)
    curve, best, strangers = program.verification(space, users, listed_paths(listing), out.progress)
    for probe in strangers:
        out.notice(f"no user has the file stem of {probe}, so it is only an impostor")
    rows = list(zip(curve.threshold, curve.fp_rate, curve.fn_rate, strict=True))
    out.clear_progress()
    click.echo("\n".join("{:g} {:g} {:g}".format(*row) for row in rows))
    _print("Best threshold: {:g}; fp: {:g}; fn: {:g}".format(*rows[best]))


_FLAGS: dict[str, tuple[str, Callable[..., None]]] = {
    "eigenfaces": ("P WIDTH HEIGHT LIST OUT.face", _eigenfaces),
    "projectface": ("IMAGE IN.face", _projectface),
    "constructuserbase": ("IN.face LIST OUT.user", _constructuserbase),
    "isface": ("IMAGE IN.face MAXMSE", _isface),
    "verifyface": ("IMAGE IN.user NAME IN.face MAXMSE", _verifyface),
    "recognizeface": ("IMAGE IN.user IN.face N", _recognizeface),
    "findface": ("IMAGE IN.face MIN MAX STEP crop|mark N OUT.tga", _findface),
    "morphfaces": ("IMAGE1 IMAGE2 IN.face DISTANCE OUT", _morphfaces),
    "testverification": ("IN.user IN.face", _testverification),
}


def _with_flags(command: Command) -> Command:
    for flag, (usage, job) in reversed(_FLAGS.items()):
        count = len(usage.split())
        option = click.option(
            f"--{flag}", type=PATH, nargs=count, multiple=True, metavar=usage, help=job.__doc__
        )
        command = option(command)
    return command


def _read(word: str, text: str) -> Any:
    try:
        return _KINDS[word].parse(text) if word in _KINDS else text
    except ValueError:
        message = f"{word} must be {_KINDS[word].expected}, not {text!r}"
        raise click.UsageError(message, click.get_current_context()) from None


@click.command(options_metavar="--FLAG ARGUMENTS...")
@_with_flags
@click.option(
    "--score", metavar="plain|weighted", help="For --findface: the MSE alone (the default), or weighted."
)
@settings_options(DetectorOptions, only=["min_distance", *_CUES])
@click.argument("rest", metavar="", type=PATH, nargs=-1)
def course(rest: tuple[str, ...], **options: Any) -> None:
    """Run one flag of the eigenfaces course program, with its arguments, files and printed lines.

    The options from --score on belong to --findface.

    \b
    Examples:
      alias main='facetui course'
      main --eigenfaces 10 25 25 nonsmiling_cropped/list.txt 25.face
      main --constructuserbase 25.face nonsmiling_cropped/list.txt 25.user
      main --recognizeface smiling_cropped/05.tga 25.user 25.face 5
    """
    ctx = click.get_current_context()
    asked = [(flag, arguments) for flag in _FLAGS for arguments in options.pop(flag)]
    if len(asked) != 1:
        raise click.UsageError(f"give exactly one of --{', --'.join(_FLAGS)}", ctx)
    [(flag, arguments)], search = asked, given(options)
    usage, job = _FLAGS[flag]
    if extra := rest[flag == "testverification" :]:
        raise click.UsageError(f"--{flag} takes {usage}, so {extra[0]!r} is one too many", ctx)
    if search and flag != "findface":
        raise click.UsageError(f"--{next(iter(search)).replace('_', '-')} belongs to --findface", ctx)
    out = Output()
    ctx.call_on_close(out.close)
    job(out, *map(_read, usage.split(), arguments), *rest, **search)
