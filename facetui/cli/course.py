"""course: the flags, files and printed lines of the eigenfaces course program."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from facetui.cli.options import PATH, Command, given, settings_options
from facetui.cli.output import Output
from facetui.engine.core.limits import MAX_COMPONENTS, MAX_FACE_SIDE, MAX_FACES, MIN_FACE_SIDE
from facetui.engine.core.settings import POSITIVE, Size, number, one_of, whole
from facetui.engine.core.text import plain
from facetui.engine.detection.settings import DetectorOptions

if TYPE_CHECKING:
    from facetui.api.course import Course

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


def _course(out: Output, face_file: str) -> "Course":
    from facetui.api.course import Course

    return Course(face_file, out.progress, out.notice)


# Each flag's function does its job, and gives the lines that the program prints for it.


def _eigenfaces(out: Output, count: int, width: int, height: int, listing: str, face_file: str) -> list[str]:
    """Also writes average_face.tga and eigen_face_N.tga."""
    _course(out, face_file).learn(listing, count, Size(width, height))
    return []


def _projectface(out: Output, image: str, face_file: str) -> list[str]:
    """Writes original.tga, reconstruction.tga and average_face.tga."""
    _course(out, face_file).project(image)
    return []


def _constructuserbase(out: Output, face_file: str, listing: str, user_file: str) -> list[str]:
    """A user's name is the path without its extension."""
    _course(out, face_file).build_userbase(listing, user_file)
    return []


def _isface(out: Output, image: str, face_file: str, most: float) -> list[str]:
    """By the MSE of its pixels from their reconstruction."""
    error = _course(out, face_file).reconstruction_error(image)
    verdict = "is" if error <= most else "is not"
    return [f"Image '{image}' {verdict} a face; MSE: {error:g}"]


def _verifyface(out: Output, image: str, user_file: str, name: str, face_file: str, most: float) -> list[str]:
    """By the MSE of its coefficients from the user's."""
    error = _course(out, face_file).claim_error(image, user_file, name)
    verdict = "is" if error <= most else "is not"
    return [
        f"MSE: {error:g}",
        f"Image '{image}' {verdict} a picture of {name}'s face.",
    ]


def _recognizeface(out: Output, image: str, user_file: str, face_file: str, count: int) -> list[str]:
    """Lists the N closest users."""
    ranked = _course(out, face_file).ranked_users(image, user_file, count)
    return [
        f"Face '{image}' recognized as being closest too:",  # the program's spelling
        *(f"{rank}: {name}; MSE: {error:g}" for rank, (name, error) in enumerate(ranked)),
    ]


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
) -> list[str]:
    """Marks the best N windows over these scales, or crops the best."""
    crop = mode == "crop"
    scales = {"min_scale": least, "max_scale": most, "scale_step": step}
    options = DetectorOptions.of(
        {"detector": "eigenfaces", "score": "plain", "top": 1 if crop else count, **scales, **search}
    )
    _course(out, face_file).find_faces(image, options, result, crop=crop)
    return []


def _morphfaces(out: Output, first: str, second: str, face_file: str, at: float, result: str) -> list[str]:
    """0 is IMAGE1 and 1 is IMAGE2. OUT is a TGA, whatever its name."""
    _course(out, face_file).morph(first, second, at, result)
    return []


def _testverification(out: Output, user_file: str, face_file: str, listing: str = _USUAL_PROBES) -> list[str]:
    """Prints both error rates by threshold. A LIST of probes may follow; else smiling_cropped/list.txt."""
    rows, best = _course(out, face_file).error_rates(user_file, listing)
    return [
        *("{:g} {:g} {:g}".format(*row) for row in rows),
        "Best threshold: {:g}; fp: {:g}; fn: {:g}".format(*best),
    ]


_FLAGS: dict[str, tuple[str, Callable[..., list[str]]]] = {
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
    optional = 1 if flag == "testverification" else 0  # its LIST
    if extra := rest[optional:]:
        raise click.UsageError(f"--{flag} takes {usage}, so {extra[0]!r} is one too many", ctx)
    if search and flag != "findface":
        raise click.UsageError(f"--{next(iter(search)).replace('_', '-')} belongs to --findface", ctx)
    out = Output()
    ctx.call_on_close(out.close)
    lines = job(out, *map(_read, usage.split(), arguments), *rest, **search)
    out.clear_progress()
    click.echo("\n".join(map(plain, lines)))
