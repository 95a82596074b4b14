import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.detection.boxes import Box, Detection
from facetui.engine.detection.truth import DetectionScore, Landmarks, Outline, read_truth, score_detections

BOXES = "image,x,y,width,height\n"


@pytest.fixture
def truth(tmp_path):
    def read(text):
        (tmp_path / "truth.csv").write_bytes(text.encode())
        return read_truth(tmp_path / "truth.csv")

    return read


def at(x, score=1.0):
    return Detection(Box(x, 0, 10, 10), score)


def test_a_hand_worked_case(truth):
    faces = truth(BOXES + "a.png,0,0,10,10\na.png,50,0,10,10\nb.png,0,0,10,10\nb.png,50,0,10,10\n")
    found = {"a.png": [at(1, 7), at(0, 9), at(50, 5)], "b.png": [at(0, 6)], "c.png": [at(0, 8)]}
    # By falling score: right, in a picture without faces, a repeat, right, right.
    assert score_detections(found, faces) == DetectionScore(
        pytest.approx((1 + 2 / 4 + 3 / 5) / 4), 0.75, 2, 4, 3
    )


def test_ties_count_against_the_detector(truth):
    score = score_detections({"a.png": [at(0), at(50)]}, truth(BOXES + "a.png,0,0,10,10\n"))
    assert score.average_precision == 0.5


def test_finding_nothing_scores_nothing(truth):
    assert score_detections({"a.png": []}, truth(BOXES + "a.png,0,0,10,10\n")) == DetectionScore(
        0, 0, 0, 1, 0
    )


def test_a_box_must_overlap_by_half():
    assert Outline(0, 0, 10, 10).fit(Box(0, 0, 10, 20)) == 0.5
    assert not Outline(0, 0, 10, 10).fit(Box(0, 0, 10, 21))


def test_a_box_must_hold_the_landmarks_within_five_spans():
    face = Landmarks(20, 20, 30, 20, 25, 30)
    assert face.fit(Box(0, 0, 50, 50))
    assert not face.fit(Box(0, 0, 51, 50))
    assert not face.fit(Box(0, 0, 50, 29))
    assert Landmarks(20, 20, 30, 20, 25, 42).fit(Box(0, 0, 99, 50))  # turned aside: the mouth sets the span


def test_a_spreadsheets_file_reads_as_the_clean_one(truth):
    saved = truth("\ufeffWidth;Height;Image;X;Y;note\r\n10;10;day\\a.png;0,5;2;ok\r\n;;b.png;;\r\n")
    assert saved.faces == {"day/a.png": [Outline(0.5, 2, 10, 10)], "b.png": []}


def test_landmarks_are_read(truth):
    faces = truth("image,eye1_x,eye1_y,eye2_x,eye2_y,mouth_x,mouth_y\na.png,1,2,3,4,5,6\n").faces
    assert faces == {"a.png": [Landmarks(1, 2, 3, 4, 5, 6)]}


@pytest.mark.parametrize("folder", ["", "copy"])
def test_pictures_of_one_name_are_told_apart_by_folder(truth, tmp_path, folder):
    faces = truth(BOXES + "x/1.png,0,0,10,10\ny/1.png,50,0,10,10\nz/1.png,90,0,10,10\n")
    found = {tmp_path / folder / "x/1.png": [at(0)], tmp_path / folder / "y/1.png": [at(50)]}
    assert score_detections(found, faces) == DetectionScore(1, 1, 0, 2, 2)


def test_a_path_from_another_computer_is_matched_by_name(truth):
    assert score_detections({"a.png": [at(0)]}, truth(BOXES + "C:\\photos\\a.png,0,0,10,10\n")).recall == 1


def test_an_ambiguous_name_or_the_wrong_file_is_refused(truth):
    faces = truth(BOXES + "1.png,0,0,10,10\n")
    with pytest.raises(FacetuiError, match="could be several pictures"):
        score_detections({"x/1.png": [], "y/1.png": []}, faces)
    with pytest.raises(FacetuiError, match="lists no face in these pictures"):
        score_detections({"2.png": [at(0)]}, faces)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "start it with the line"),
        ("a.png,0,0,10,10\n", "start it with the line"),
        (BOXES + "a.png,0,0,ten,10\n", "line 2: width is 'ten'"),
        (BOXES + "a.png,nan,0,10,10\n", "line 2: x is 'nan'"),
        (BOXES + "a.png,0,0,10\n", "line 2: height is ''"),
        (BOXES + "a.png,0,0,10,0\n", "above 0"),
        (BOXES + ",0,0,10,10\n", "names no image"),
    ],
)
def test_a_bad_file_is_explained(truth, text, message):
    with pytest.raises(FacetuiError, match=message):
        truth(text)
