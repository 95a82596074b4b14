import numpy as np
import pytest
from PIL import Image

from facetui.engine.core.errors import FacetuiError
from facetui.engine.detection.cues import Cues
from facetui.engine.detection.settings import DetectorOptions, GreyPictureError

SKIN, SKY = (200, 140, 110), (90, 140, 220)
WHOLE = np.array([[0.0, 0, 20, 20]])


def allows(colour, faces=None, **options):
    faces = None if faces is None else np.array(faces, float)
    return Cues(Image.new("RGB", (20, 20), colour), (20, 20), DetectorOptions(**options), faces).allow(WHOLE)[
        0
    ]


def half_skin(zoom=1):
    image = Image.new("RGB", (200 * zoom, 100 * zoom), SKY)
    image.paste(SKIN, (0, 0, 100 * zoom, 100 * zoom))
    return image


@pytest.mark.parametrize(
    ("colour", "passes"), [(SKIN, True), ((160, 140, 100), False), ((200, 100, 120), False), (SKY, False)]
)
def test_any_one_rule_of_the_mean_colour_vetoes(colour, passes):
    assert allows(colour, mean_colour=True) == passes


def test_the_colour_limit_is_a_mean_squared_difference_from_the_coloured_faces():
    faces = [(200, 140, 70), (200, 140, 90), (50, 50, 50)]  # 30 levels of blue away: 900 / 3
    assert allows(SKIN, faces, mean_colour=True, colour_limit=301)
    assert not allows(SKIN, faces, mean_colour=True, colour_limit=299)


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ((120, 100, 80), (119, 100, 80)),
        ((140, 50, 40), (141, 50, 40)),
        ((160, 80, 10), (160, 81, 10)),
        ((160, 90, 100), (160, 89, 100)),
    ],
)
def test_each_bound_of_the_skin_rule(inside, outside):
    assert allows(inside, skin_vote=True)
    assert not allows(outside, skin_vote=True)


def test_skin_has_a_least_brightness():
    assert allows(SKIN, skin_vote=True, skin_brightness=150)
    assert not allows(SKIN, skin_vote=True, skin_brightness=151)


@pytest.mark.parametrize("zoom", [1, 10])
@pytest.mark.parametrize(("tolerance", "passes"), [(0.1, [1, 0, 0]), (0.4, [1, 1, 0]), (1, [1, 1, 1])])
def test_the_vote_tolerates_a_share_of_other_colours(zoom, tolerance, passes):
    image = half_skin(zoom)
    boxes = zoom * np.array([[0.0, 0, 80, 80], [40, 0, 80, 80], [120, 0, 80, 80]])
    cues = Cues(image, image.size, DetectorOptions(skin_vote=True, skin_tolerance=tolerance))
    assert cues.allow(boxes).tolist() == passes


def test_the_vote_clears_specks_from_the_map():
    image = half_skin()
    image.paste(SKIN, (150, 40, 170, 60))
    skin, voted = Cues(image, image.size, DetectorOptions(skin_tolerance=0)).maps((40, 40))
    assert skin[50, [50, 125, 160]].tolist() == [255, 0, 255]
    assert (voted[:, :125] == skin[:, :125]).all()
    assert not voted[:, 125:].any()


def test_the_learnt_cue_follows_the_training_faces_and_ignores_brightness():
    assert allows((45, 70, 110), [SKY, (100, 150, 225)], learnt_colour=True)
    assert not allows(SKIN, [SKY, (100, 150, 225)], learnt_colour=True)


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_grey_picture_is_refused_however_it_is_stored(mode):
    with pytest.raises(GreyPictureError, match="grey"):
        Cues(half_skin().convert("L").convert(mode), (200, 100), DetectorOptions(skin_vote=True))


@pytest.mark.parametrize("options", [{"learnt_colour": True}, {"mean_colour": True, "colour_limit": 100}])
def test_learnt_colours_need_coloured_training_faces(options):
    with pytest.raises(FacetuiError, match="these were grey"):
        allows(SKIN, [(90, 90, 90)], **options)
    with pytest.raises(FacetuiError, match="--model"):
        allows(SKIN, **options)
