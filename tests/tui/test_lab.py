"""The standard lab: one picture of each person, eigenfaces, and what its figures should say."""

import csv
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import facetui

LAB = {"enroll_pictures": "1", "test_pictures": "2,3,4"}
SAME_RECIPE = {"method": "eigenfaces", "size": "24x24", "crop": "never"}


def count(words, text):
    return int(re.search(rf"(\d+) {words}", text)[1])


async def test_without_strangers_the_closest_person_is_the_answer(workbench):
    async with workbench("@sample", **LAB) as user:
        found = user.state.result.rankings
        missed, refused = np.sum(found.rank > 1), np.sum(~found.named)
        assert refused > missed > 0
        text = await user.press("3")
        assert count("misnamed", text) == missed and "closed set" in text and "refused" not in text
        assert "unknown" not in await user.run_command("--format", "csv")
        await user.press("4")
        matrix = user.app.pane.matrix.matrix
        assert sum(matrix.counts.get(cell, 0) for cell in matrix.right) == 120 - missed
        text = await user.press("T", "3")
        assert count("refused", text) == refused
        assert count("misnamed", text) == np.sum(found.named & (found.rank > 1))
        assert "wrong" not in text


async def test_with_strangers_the_threshold_always_applies(workbench):
    async with workbench("@sample", per_person=2, strangers=5) as user:
        found = user.state.result.rankings
        assert count("strangers let in", await user.press("3")) == np.sum(found.named & (found.rank == 0))
        assert "no strangers" in await user.press("T")


async def test_an_adopted_naming_threshold_gives_what_training_with_it_gives(workbench):
    async with workbench("@sample", per_person=2, strangers=5) as user:
        claim = user.state.model.thresholds.claim
        await user.press("5", "n", "=")
        text = await user.answer("0.0012")
        expected = facetui.evaluate("@sample", per_person=2, strangers=5, threshold=0.0012, **SAME_RECIPE)
        figures = expected.results[0].figures
        let_in, named = (
            int(re.search(rf"{row} +(\d+)", text)[1]) for row in ("strangers let in", "named rightly")
        )
        assert 0 < let_in == round(50 * figures["strangers_let_in"]) and named == round(
            280 * figures["recall"]
        )
        assert (
            json.loads(await user.run_command("--format", "json"))["results"][0]["recall"]
            == figures["recall"]
        )
        assert f"The {let_in} strangers let in" in await user.press("enter")
        assert "tuned on test" in await user.press("escape", "a")
        assert np.array_equal(user.state.result.rankings.verdict, expected.results[0].rankings.verdict)
        assert (user.state.model.thresholds.identify, user.state.model.thresholds.claim) == (0.0012, claim)


@pytest.mark.parametrize("method", ["eigenfaces", "network"])
def test_the_naming_curve_counts_the_verdicts_at_each_threshold(sample_arrays, method):
    [result] = facetui.evaluate(*sample_arrays(range(1, 9), range(1, 6)), method=method, strangers=2).results
    found, is_classifier = result.rankings, method == "network"
    thresholds = np.quantile(found.match_distances[:, :2], np.linspace(0, 1, 12))
    for threshold, named, let_in in zip(*found.naming_curve(thresholds, is_classifier), strict=True):
        there = found.at_threshold(threshold, is_classifier)
        assert (named, let_in) == (there.right[found.enrolled].mean(), there.named[~found.enrolled].mean())


async def test_a_report_starts_with_what_is_in_view(workbench, sample_folder):
    async with workbench(sample_folder(), **LAB) as user:
        await user.press("6", "w", "enter", "enter")
        await user.press("e")
        await user.answer("sweep.html")
        await user.press("5", "=")
        await user.answer("0.00123")
        await user.press("e")
        await user.answer("verify.html")
    swept, verified = (Path(name).read_text("utf-8") for name in ("sweep.html", "verify.html"))
    assert "Accuracy against components" in swept.partition("<h2>Summary")[0] and "suggested count" in swept
    assert "Threshold 0.00123" in verified.partition("<h2>Summary")[0] and ", closed set" in verified


async def test_the_rule_for_names_is_previewed_as_it_is_typed(workbench, sample_path):
    Path("flat").mkdir()
    for person in range(1, 4):
        for number in range(1, 5):
            shutil.copy(sample_path(person, number), f"flat/day{number}-who{person}.png")
    shutil.copy(sample_path(9, 1), "flat/day1-other.png")
    async with workbench("flat") as user:
        await user.press("n", "y")
        await user.until("4 people in 13 files")
        assert "not a regular expression" in await user.press(*"(who")
        assert "not a regular expression" in await user.press("enter") and user.app.focused.value == "(who"
        assert "3 people in 13 files; 1 would be left out" in await user.press(*".)")
        await user.press("enter")
        assert user.state.data.catalogue.people == ["who1", "who2", "who3"]
        rows = csv.DictReader(io.StringIO(await user.run_command("--format", "csv")))
        assert [row["person"] for row in rows] == ["who1", "who2", "who3"]


async def test_naming_starts_at_an_equal_error_threshold_of_zero(workbench):
    against_ann_and_bob = {"ann": (0.6, -0.9), "bob": (-0.9, 0.0), "cy": (-0.4, -0.9), "di": (-0.9, -0.6)}
    lines = [
        f"{claimed} {real} {real}.png {score}"
        for real, scores in against_ann_and_bob.items()
        for claimed, score in zip(("ann", "bob"), scores, strict=True)
    ]
    Path("scores.txt").write_text("\n".join(lines))
    async with workbench("scores.txt") as user:
        text = await user.press("5", "n")
    assert "Naming threshold 0 " in text and re.search(r"strangers let in +0 ", text)
