"""A model, and its answers, in words and faces."""

from collections.abc import Sequence

from facetui.engine.recognition.answers import Answer, Verification
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.verdicts import Verdict
from facetui.render import figures
from facetui.render.document import Document, Facts, Portrait, Portraits, Remark, Table, Tone
from facetui.render.figures import counted, distance, percent

VERDICT_TONES: dict[Verdict, Tone] = {
    Verdict.KNOWN: "good",
    Verdict.UNKNOWN: "doubt",
    Verdict.NOT_A_FACE: "bad",
}
_IN_FULL = 8  # answers; more become a table
_NAMED = 60


def model_facts(model: Model) -> Facts:
    recipe, gallery, thresholds = model.recipe, model.gallery, model.thresholds
    if recipe.threshold is not None:
        reason = "given"
    elif recipe.traits.is_classifier:
        reason = "the method's own rule"
    elif not thresholds.supported:
        reason = "rough: too little data to calibrate"
    else:
        reason = f"calibrated to let in {100 * recipe.stranger_rate_in_force:g}% of strangers"
    pair = "" if thresholds.pair is None else f", {figures.threshold(thresholds.pair)} between two pictures"
    faces = f"{recipe.size}, {'cut from photos' if model.cropped else 'used whole'}"
    if recipe.aligns_by_landmarks and recipe.crop != "never":
        faces = f"aligned by landmarks for the network; kept at {faces}"
    space = []
    if recipe.traits.components or recipe.components or recipe.variance:
        eigenfaces = counted(len(model.space.eigenvalues), "eigenface")
        space.append(("face space", f"{eigenfaces}, {percent(model.variance)} of the variance"))
    return Facts(
        [
            ("recipe", recipe.label),
            ("enrolled", f"{figures.people(len(gallery.people))}, {counted(len(gallery.faces), 'face')}"),
            ("faces", faces),
            *space,
            ("threshold", f"{figures.threshold(thresholds.identify)} ({reason})"),
            ("to verify", f"{figures.threshold(thresholds.claim)} for a name{pair}"),
        ]
    )


def model_report(model: Model) -> Document:
    enrolled = [f"{person} ({count})" for person, count in model.gallery.counts.items()]
    names = figures.first_few(enrolled, _NAMED)
    notes = [Remark(note, "doubt") for note in model.notes]
    return [*learning_curve(model), model_facts(model), Facts([("people", names)]), *notes]


def learning_curve(model: Model) -> Document:
    if not model.curve:
        return []
    from facetui.render.curves import learning

    return [learning(model.curve)]


def outcome(answer: Answer) -> str:
    """The name, or why there is none."""
    return answer.person or answer.verdict.words


def evidence(answer: Answer) -> str:
    margin = "" if answer.margin is None else f", margin {distance(answer.margin)} to the runner-up"
    best = distance(answer.matches[0].distance)
    return f"distance {best}, threshold {figures.threshold(answer.threshold)}{margin}"


def answer_portraits(model: Model, answer: Answer) -> list[Portrait]:
    """The probe, then its ranked people."""
    return [
        Portrait(answer.located(model).portrait, ["probe", answer.verdict.words]),
        *(
            Portrait(
                model.gallery.portrait(match.label),
                [f"{rank}. {match.person}", distance(match.distance)],
                "good" if match.person == answer.person else "",
            )
            for rank, match in enumerate(answer.matches, 1)
        ),
    ]


def answers_report(model: Model, answers: Sequence[Answer], pictures: bool) -> Document:
    if len(answers) > _IN_FULL:
        return _answers_table(answers)
    blocks: Document = []
    for answer in answers:
        blocks += [
            Remark(f"{figures.short_path(_place(answer))}: {outcome(answer)}", VERDICT_TONES[answer.verdict]),
            Remark(evidence(answer)),
        ]
        if pictures:
            blocks.append(Portraits("", [answer_portraits(model, answer)], rows=7))
        else:
            rows = [
                [str(n), match.person, distance(match.distance)] for n, match in enumerate(answer.matches, 1)
            ]
            blocks.append(Table("", [">rank", "person", ">distance"], rows))
    return blocks


def verification_report(result: Verification) -> Document:
    if not result.is_face:
        text = f"no: {result.image} against {result.against} is not a comparison of faces"
    else:
        text = f"yes: {result.image} matches" if result.accepted else f"no: {result.image} does not match"
        text += f" {result.against}"
    names = (figures.short_path(result.image), figures.short_path(result.against))
    return [
        Remark(text, "good" if result.accepted else "bad"),
        Remark(f"distance {distance(result.distance)}, threshold {figures.threshold(result.threshold)}"),
        Portraits(
            "", [[Portrait(face.portrait, [name]) for face, name in zip(result.faces, names, strict=True)]]
        ),
    ]


def _place(answer: Answer) -> str:
    return f"{answer.image} at {answer.box.x},{answer.box.y}" if answer.box else answer.image


def _answers_table(answers: Sequence[Answer]) -> Document:
    rows = [
        [
            figures.short_path(_place(each)),
            each.verdict.words,
            each.matches[0].person,
            distance(each.matches[0].distance),
            distance(each.margin),
        ]
        for each in answers
    ]
    tallies = [(verdict.words, sum(each.verdict is verdict for each in answers)) for verdict in Verdict]
    total = ", ".join(f"{count:,} {words}" for words, count in tallies)
    return [
        Table("", ["picture", "verdict", "closest", ">distance", ">margin"], rows),
        Remark(
            f"{counted(len(answers), 'face')} at threshold {figures.threshold(answers[0].threshold)}: {total}"
        ),
    ]
