"""Attributes: break-downs, protocols that choose by them, and the error-against-reject curve."""

import csv
import json
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image, ImageFilter

import facetui
from facetui.engine.detection.registry import open_detector
from facetui.engine.detection.similarity import yaw_degrees

PEOPLE, PICTURES = 40, 12


@pytest.fixture
def embeddings(tmp_path):
    """Pose b is noisier than a. `site` belongs to the person, and `noise` says how poor a row is."""

    def save(name="e.npz", seed=0, keep=slice(None), **more):
        random = np.random.default_rng(seed)
        people = np.repeat(np.arange(PEOPLE), PICTURES)
        pose = np.tile(["a", "b"], len(people) // 2)
        noise = np.where(pose == "a", 0.7, 1.3) * random.uniform(0.5, 1.5, len(people))
        vectors = random.normal(size=(PEOPLE, 16))[people] + noise[:, None] * random.normal(
            size=(len(people), 16)
        )
        arrays = {
            "embeddings": vectors,
            "labels": people,
            "paths": np.array([f"{person}/{n}.png" for n, person in enumerate(people)]),
            "pose": pose,
            "site": np.where(people < 15, "north", "south"),
            "noise": noise,
        }
        np.savez(tmp_path / name, **{key: values[keep] for key, values in (arrays | more).items()})
        return tmp_path / name

    return save


def slowly(file, result, attribute, threshold):
    """Every trial in turn: lists of right or wrong by (what, tested group, enrolled group)."""
    arrays, outcomes = dict(np.load(file)), defaultdict(list)
    vectors = arrays["embeddings"] / np.linalg.norm(arrays["embeddings"], axis=1, keepdims=True)
    rows = np.array([arrays["paths"].tolist().index(image) for image in result.catalogue.images])
    people, values = arrays["labels"], arrays[attribute]
    for split in result.splits:
        enrolled = rows[split.enrolled]
        for probe in rows[split.tested]:
            distances = {}
            for person in set(people[enrolled]):
                theirs = enrolled[people[enrolled] == person]
                distances[person] = 1 - (vectors[theirs] @ vectors[probe]).max()
                met = values[theirs[0]] if len(set(values[theirs])) == 1 else "(mixed)"
                if person == people[probe]:
                    own = met
                    outcomes["fn_rate", values[probe], met].append(distances[person] > threshold)
                else:
                    outcomes["fp_rate", values[probe], met].append(distances[person] <= threshold)
            if people[probe] in distances:
                outcomes["rank1", values[probe], own].append(
                    min(distances, key=distances.get) == people[probe]
                )
    return outcomes


@pytest.mark.parametrize("attribute", ["pose", "site"])
@pytest.mark.parametrize("protocol", [{"per_person": 2, "repeats": 2, "strangers": 4}, {"folds": 3}])
def test_groups_and_cells_equal_a_slow_count(attribute, protocol, embeddings):
    results = facetui.scores(file := embeddings(), by=attribute, threshold=0.5, **protocol)
    slow = slowly(file, results.results[0], attribute, 0.5)

    def rate(what, tested, is_wanted):
        found = [
            each
            for (key, value, met), each in slow.items()
            if (key, value) == (what, tested) and is_wanted(met)
        ]
        return pytest.approx(np.concatenate(found).mean()) if found else None

    groups = results.rows("groups")
    assert len(groups) == 2
    for group in groups:
        value = group["value"]
        assert [group[key] for key in ("rank1", "fn_rate")] == [
            rate(key, value, bool) for key in ("rank1", "fn_rate")
        ]
        assert group["fp_rate_within"] == rate("fp_rate", value, value.__eq__)
        assert group["fp_rate_across"] == rate("fp_rate", value, value.__ne__)
        assert group["fp_rate"] == rate("fp_rate", value, value.__eq__ if attribute == "site" else bool)
    cells = results.rows("conditions")
    assert {(each["tested"], each["enrolled"]) for each in cells} == {key[1:] for key in slow}
    for cell in cells:
        for key in ("rank1", "fn_rate", "fp_rate"):
            assert cell[key] == rate(key, cell["tested"], cell["enrolled"].__eq__)
    [ratios], misses = results.rows("group_ratios"), [each["fn_rate"] for each in groups]
    assert ratios["fn_rate"] == pytest.approx(max(misses) / min(misses))


def test_a_group_of_people_equals_a_run_on_them_alone(embeddings):
    options = {"enroll_pictures": [1, 2], "threshold": 0.5}
    north, _ = facetui.scores(embeddings(), by="site", **options).rows("groups")
    alone = facetui.scores(embeddings("north.npz", keep=slice(15 * PICTURES)), **options).results[0].summary()
    assert (north["fn_rate"], north["fp_rate"]) == (
        alone["at_threshold"]["fn_rate"],
        alone["at_threshold"]["fp_rate"],
    )
    assert north["impostor_within"] == alone["counts"]["impostor"]


def test_shuffled_groups_differ_only_within_their_intervals(embeddings):
    held = []
    for seed in range(15):
        random = np.random.default_rng(seed)
        shuffled = {
            "picture": random.integers(3, size=PEOPLE * PICTURES),
            "person": random.permutation(PEOPLE).repeat(PICTURES) % 2,
        }
        results = facetui.scores(
            embeddings(seed=seed, **shuffled), by="picture,person", per_person=2, threshold=0.5
        )
        overall = results.results[0].summary()
        for group in results.rows("groups"):
            for key, value in (
                ("rank1", overall["rank1"]),
                *((key, overall["at_threshold"][key]) for key in ("fn_rate", "fp_rate")),
            ):
                held.append(group[f"{key}_low"] <= value <= group[f"{key}_high"])
    assert np.mean(held) >= 0.95
    easy, hard = facetui.scores(embeddings(), by="pose", per_person=2).rows("groups")
    assert hard["rank1_high"] < easy["rank1_low"]  # a real difference does show


def test_numbers_are_cut_into_quartiles_or_at_given_edges(embeddings):
    groups = facetui.scores(embeddings(), by=["noise", "noise:1,1.9"]).rows("groups")
    assert [each["value"] for each in groups[4:]] == ["under 1", "1 to 1.9", "1.9 and over"]
    assert [each["too_small"] for each in groups] == [False] * 6 + [True]
    assert sum(each["probes"] for each in groups[:4]) == PEOPLE * PICTURES // 2


def test_rejecting_the_poorest_lowers_the_errors(embeddings):
    results = facetui.scores(file := embeddings(), quality="noise:low", threshold=0.5, per_person=2)
    points, genuine, arrays = results.rows("reject"), results.results[0].trials.genuine, np.load(file)
    noise = dict(zip(arrays["paths"].tolist(), arrays["noise"].tolist(), strict=True))
    noises = np.array([noise[results.results[0].catalogue.images[probe]] for probe in genuine.probe])
    for point in points:
        kept = noises <= point["quality"]
        assert (point["rejected"], point["fn_rate"]) == pytest.approx(
            (1 - kept.mean(), (genuine.distance[kept] > 0.5).mean())
        )
    assert points[-1]["rejected"] == 0.5 and points[-1]["fn_rate"] < points[0]["fn_rate"] - 0.1


@pytest.mark.parametrize(
    ("options", "enrolled", "tested"),
    [
        ({"enroll_where": "pose=a"}, {"a": 240}, {"a": 0, "b": 240}),
        ({"test_where": "pose=a"}, {"b": 240}, {"a": 240}),
        (
            {"enroll_where": "pose=a", "test_where": "pose=b", "per_person": 1, "repeats": 2},
            {"a": 40},
            {"b": 240},
        ),
        ({"enroll_where": "pose=a", "test_where": "pose=a"}, {"a": 120}, {"a": 120}),
        ({"enroll_where": "pose=a", "test_where": "pose!=a", "strangers": 10}, {"a": 180}, {"b": 240}),
        ({"enroll_where": ["pose=a", "site=north"], "test_where": "pose=b"}, {"a": 90}, {"b": 240}),
    ],
)
def test_conditions_choose_the_two_sides(options, enrolled, tested, embeddings):
    [result] = facetui.scores(embeddings(), **options).results
    poses = np.array(result.catalogue.attributes.given["pose"])
    assert len(result.splits) == options.get("repeats", 1)
    for split in result.splits:
        assert not set(split.enrolled) & set(split.tested)
        for side, wanted in ((split.enrolled, enrolled), (split.tested, tested)):
            assert [np.count_nonzero(poses[side] == pose) for pose in "ab"] == [
                wanted.get(pose, 0) for pose in "ab"
            ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "age"}, "no attribute 'age'; there are pose, site, noise"),
        ({"by": "noise:2,1"}, "rising numbers"),
        ({"by": "pose:1"}, "value 'a', which is not a number"),
        ({"quality": "pose"}, "not a number"),
        ({"enroll_where": "pose=c"}, "no picture has pose=c; there are a, b"),
        ({"enroll_where": "pose"}, "conditions like"),
        ({"test_where": "site=north"}, "nobody who is tested is also enrolled"),
        ({"enroll_where": "pose=a,b"}, "nothing is left to test"),
        ({"enroll_where": "pose=a", "folds": 3}, "different protocols"),
        ({"closed_set": True, "strangers": 2}, "no strangers"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(options, message, embeddings):
    with pytest.raises(facetui.FacetuiError, match=message):
        facetui.scores(embeddings(), **options)


def test_a_lists_columns_group_as_separate_runs_do(sample_path, tmp_path, command):
    with (tmp_path / "list.csv").open("w", newline="") as stream:
        rows = [
            (sample_path(p, n), f"s{p}", ["first", "early", "late"][(n > 1) + (n > 5)])
            for p in range(1, 13)
            for n in range(1, 11)
        ]
        csv.writer(stream).writerows([("path", "person", "visit"), *rows])
    common = (
        "evaluate",
        tmp_path / "list.csv",
        "--method=eigenfaces",
        "--enroll-where=visit=first",
        "--format=json",
    )
    [result] = command(*common, "--by=visit").json["results"]
    assert [group["value"] for group in result["groups"]] == ["early", "late"]
    for group in result["groups"]:
        [alone] = command(*common, f"--test-where=visit={group['value']}").json["results"]
        assert (group["probes"], group["rank1"]) == (alone["counts"]["probes"], pytest.approx(alone["rank1"]))
        assert (group["fn_rate"], group["fp_rate"]) == (
            alone["at_threshold"]["fn_rate"],
            alone["at_threshold"]["fp_rate"],
        )


def test_named_groups_of_a_pattern_are_attributes(sample_folder):
    results = facetui.evaluate(
        sample_folder(), person=r"(?P<person>s\d+)/(?P<shot>\d)", method="ssd", test_where="shot>2", by="shot"
    )
    assert [(each["value"], each["probes"]) for each in results.rows("groups")] == [("3", 6), ("4", 6)]


def test_measured_attributes_find_the_spoilt_pictures(sample_arrays):
    faces, names = sample_arrays(range(1, 9), range(1, 7))
    faces[2::6] //= 4
    faces[3::6] = [Image.fromarray(face).filter(ImageFilter.GaussianBlur(3)) for face in faces[3::6]]
    results = facetui.evaluate(
        faces, names, method=["ssd", "lbph"], enroll_pictures=[1], by=["brightness:50", "yaw"]
    )
    assert [each["probes"] for each in results.rows("groups") if each["value"] == "under 50"] == [8, 8]
    attributes = results.results[0].catalogue.attributes
    assert set(np.argsort(attributes.numbers("sharpness"))[:8] % 6) == {3}
    assert set(attributes.numbers("face_size")) == {112} and np.nanmedian(attributes.numbers("yaw")) < 20


def test_a_closed_set_names_every_probe(sample_folder, tmp_path):
    options = {"method": "eigenfaces", "enroll_pictures": [1]}
    open_set, closed = (
        facetui.evaluate(sample_folder(name=str(each)), closed_set=each, **options).results[0]
        for each in (False, True)
    )
    assert open_set.figures["accuracy"] < closed.figures["accuracy"] == open_set.figures["rank1"]


@pytest.mark.parametrize("degrees", [0, 20, -45, 80])
def test_yaw_is_in_degrees_whatever_the_roll_and_size(degrees):
    head = np.array([[-0.5, 0, 0], [0.5, 0, 0], [0, 0.6, 0.5], [-0.4, 1.1, 0], [0.4, 1.1, 0]])
    turn = np.radians(degrees)
    seen = (head[:, 0] * np.cos(turn) + head[:, 2] * np.sin(turn) + 1j * head[:, 1]) * (30 + 12j) + 200
    assert yaw_degrees(np.column_stack([seen.real, seen.imag])) == pytest.approx(abs(degrees), abs=1e-6)


@pytest.mark.parametrize("slip", ["", "NA", "nan", "#N/A", "nroth"])
def test_one_missing_or_mistyped_value_does_not_change_what_fmr_means(slip, embeddings):
    site = np.array([slip, *np.load(embeddings())["site"][1:]])
    groups = facetui.scores(embeddings(site=site), by="site", test_pictures=[1, 2]).rows("groups")
    assert [each["value"] for each in groups if each["value"] != "nroth"] == ["north", "south"]
    assert all(each["fp_rate"] == each["fp_rate_within"] != each["fp_rate_across"] for each in groups)


def test_numbers_are_grouped_and_named_by_their_values(embeddings):
    count = PEOPLE * PICTURES
    more = {
        "day": 20240101 + np.arange(count) % 25,
        "dose": np.resize(np.float32([0.1, -2, np.nan]), count),
        "typed": np.resize(["1", "1.0", "N/A", "10", "9"], count),
    }
    results = facetui.scores(embeddings(**more), by=list(more), quality="dose", folds=2)
    days = ["under 20240107", "20240107 to 20240113", "20240113 to 20240119", "20240119 and over"]
    assert [each["value"] for each in results.rows("groups")] == [*days, "-2", "0.1", "1", "9", "10"]
    assert (
        json.loads(json.dumps(results.to_json(), allow_nan=False))["results"][0]["reject"][0]["quality"]
        is None
    )


def test_a_finished_model_is_broken_down_as_its_gallery_would_be(sample_folder):
    gallery, tested = sample_folder(range(7, 14)), sample_folder(range(7, 14), [5, 6], "tested")
    options = {"person": r"(?P<person>(?P<site>s1|s)\d)/", "by": "site"}
    model = facetui.train(gallery, method="ssd", notice=print)
    given = facetui.evaluate(tested, model=model, **options).rows("groups")
    trained = facetui.evaluate(gallery, test=tested, method="ssd", **options).rows("groups")
    assert [each["impostor_within"] for each in given] == [3 * 2 * 2, 4 * 2 * 3]
    assert [each["fp_rate"] for each in given] == [each["fp_rate"] for each in trained]


def test_every_level_is_broken_down_at_one_threshold(sample_folder):
    results = facetui.evaluate(sample_folder(), method="ssd", folds=2, by="yaw:90", degrade="blur:8")
    assert len({each["threshold"] for each in results.rows("groups")}) == 1


def test_a_crops_yaw_is_that_which_a_search_finds(sample_arrays):
    faces, names = sample_arrays(range(1, 9), range(1, 7))
    yaws = facetui.evaluate(faces, names, method="ssd").results[0].catalogue.attributes.numbers("yaw")
    found = [open_detector("trained").find_to_recognise(Image.fromarray(face), True)[0] for face in faces]
    searched = [yaw_degrees(each.landmarks) for each in found]
    assert np.abs(yaws - searched).mean() < 3 and np.corrcoef(yaws, searched)[0, 1] > 0.8
