"""YuNet (Wu, Peng and Yu, 2023): a pretrained detector that also finds profiles, and gives five landmarks."""

import cmath
import itertools
import math
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats
from facetui.engine.core.progress import Progress, silent
from facetui.engine.detection.boxes import Box, Detection, main_face_first
from facetui.engine.detection.exposure import lightened
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.similarity import (
    TEMPLATE_SIDE,
    Similarity,
    template_to_picture,
    tight_crop_landmarks,
    warp,
    yaw,
)
from facetui.engine.detection.yunet_network import YuNetNetwork
from facetui.engine.detection.yunet_sightings import (
    Sighting,
    apart,
    as_detection,
    best_score,
    by_prominence,
    consensus,
    distinct,
    merged,
    unrepeated,
)

# The overview: the whole picture, small, with a border without which a face that fills it is missed.
_OVERVIEW_SIDE = 96
_RETRY_SIDES = (96, 128)
_BORDER = 16
_PORTRAIT = 1 / 4  # of the longer side: beside a face this high, what the overview misses is background
_CLOSE_UP, _CLOSE_UP_CUT = 0.7, 0.6  # scenery seldom looks like a face this high, so it may score less
_TIGHT = 1.3  # the template's side over the picture's longer one, from which the picture is all face
_FRAMING_WEIGHT = 0.4

# A plain portrait has a sure, central face of middling size. One pass settles it, if it is level and frontal.
_PLAIN_SIDES = (112, 128)  # the picture is shrunk to between these, and needs no border
_PLAIN_SCORE = 0.9
_PLAIN_HEIGHTS = (0.35, 0.65)  # of the longer side: a smaller face needs a closer look, a larger one a border
_PLAIN_ROLL = 0.1  # radians; above this, faces that lean by 30 degrees begin to pass for level

# The search of larger versions, tile by tile.
_LEVEL_STEP = 3
_TILE = 768
_TILE_MARGIN = 128  # a face up to twice this size is whole in the tile that holds its centre
_EASY_HEIGHT = 28  # the smallest face that is sought is shrunk to this
# Or to this in a photo of middling size, where a second look confirms each face. A larger one has usually
# been decoded in full because small faces were seen in it, and so gets the closer search.
_FAINT_HEIGHT, _LARGEST_MIDDLING = 20, 2400

# Faces to recognise are at least a fiftieth of the picture's longer side, kept within these heights.
_FACES_ACROSS = 50
_RECOGNISABLE = (20, 48)

# Second looks, at an upright view of one face: the view's side, and the template's side in it.
_FIRST_VIEW = (96, 84)
_FURTHER_VIEWS = ((128, 100), (128, 100), (160, 112))
_TURNED = 0.3  # yaw beyond which one look leaves the landmarks rough
_SURE = 0.85
_SURELY_UPRIGHT = 0.89  # a face on its side can pass for an upright one with a score below this
_SIDEWAYS_LEAD = 0.03
_WORTH_A_LOOK = 0.45
_FAINT = 0.25
_RECOGNITION_CUT = 0.75
_SCORE_SLACK = 0.05  # a look that scores this much lower than the one before it is ignored
_ROLL_GAIN = 2.0  # the landmarks follow only a third of a face's roll; more than this amplifies noise
_LEVEL = 0.16  # radians of correction below which the roll is settled


class _SmallCopy(NamedTuple):
    """What overviews are made from, so that a large photo is gone over only once."""

    image: Image.Image
    full_size: tuple[int, int]

    @classmethod
    def of(cls, image: Image.Image) -> Self:
        return cls(_resized(image, 1 / 4) if max(image.size) > 2 * _TILE else image, image.size)


class YuNet(Detector):
    default_cut = 0.7
    least_score = 0.2
    least_size = 10

    def __init__(self, provider: str = "cpu") -> None:
        super().__init__(provider)
        self._network = YuNetNetwork(provider)

    def find(
        self,
        image: Image.Image,
        *,
        min_score: float | None = None,
        min_size: int | None = None,
        progress: Progress = silent,
    ) -> list[Detection]:
        cut = self.default_cut if min_score is None else max(min_score, self.least_score)
        faces = distinct(
            self._overview(_SmallCopy.of(image), cut)
            + self._search(image, cut, (min_size or 0) / _EASY_HEIGHT, progress)
        )
        return [as_detection(face, image.size) for face in faces if face.size[1] >= (min_size or 0)]

    def find_to_recognise(self, image: Image.Image, main_only: bool = False) -> list[Detection]:
        faces = self._upright_faces(image, main_only)
        if best_score(faces) < _SURELY_UPRIGHT:
            faces = self._sideways_faces(image, main_only, best_score(faces)) or faces
        return main_face_first([as_detection(face, image.size) for face in faces], image.size)

    def _upright_faces(self, image: Image.Image, main_only: bool) -> list[Sighting]:
        """A portrait's main face comes from an overview alone, whether or not the others are wanted."""
        small = _SmallCopy.of(image)
        main, seen = self._plain_portrait(image, small)
        if not main:
            seen = by_prominence(self._overview(small, _WORTH_A_LOOK), image.size)
            main = self._portrait(image, seen[0]) if seen else None
        main = main or self._faint_close_up(image, small)
        if main and _framing_is_surer(main, image.size):
            main = main._replace(landmarks=tight_crop_landmarks(image.size))
        settled = [main] if main else []
        if main and (main_only or _overflows(main, image.size)):
            return settled + [face for face in apart(seen, settled) if face.score >= _RECOGNITION_CUT]
        least = float(np.clip(max(image.size) / _FACES_ACROSS, *_RECOGNISABLE))
        sought = _FAINT_HEIGHT if _TILE < max(image.size) <= _LARGEST_MIDDLING else _EASY_HEIGHT
        found = distinct(seen + self._search(image, _WORTH_A_LOOK, least / sought))
        others = [self._refined(image, face) for face in apart(found, settled) if face.size[1] >= least]
        return unrepeated(settled + distinct([face for face in others if face.score >= _RECOGNITION_CUT]))

    def _plain_portrait(
        self, image: Image.Image, small: _SmallCopy
    ) -> tuple[Sighting | None, list[Sighting]]:
        """The main face if it is plain, and the other faces that were seen with it."""
        longer, (least, most) = max(image.size), _PLAIN_SIDES
        if longer < most:
            return None, []
        side = longer // math.ceil(longer / most)  # shrinking by a whole factor is much the quickest
        faces = self._overview(small, _WORTH_A_LOOK, side if side >= least else most, border=0)
        if not faces:
            return None, []
        main, *others = by_prominence(faces, image.size)
        if not _is_plain(main, image.size):
            return None, []
        landmarks = _rolled_further(main.landmarks, 1)
        roll = cmath.phase(template_to_picture(landmarks).factor)
        if abs(roll) < _PLAIN_ROLL and abs(yaw(landmarks)) < _TURNED:
            return main._replace(landmarks=landmarks), others
        return self._portrait(image, main), others

    def _portrait(self, image: Image.Image, face: Sighting) -> Sighting | None:
        """The overview's main face, refined, if it is large and central and proves to be a face."""
        if not _is_portrait(face, image.size):
            return None
        if _overflows(face, image.size):
            if face.score < _SURELY_UPRIGHT:  # or a smaller profile, misjudged
                refined = self._refined(image, face)
                if refined.score > max(face.score, _SURE) and not _overflows(refined, image.size):
                    return refined
            return self._in_tight_crop(image, face)
        refined = self._refined(image, face)
        if face.size[1] < _CLOSE_UP * max(image.size):
            return refined if refined.score >= _RECOGNITION_CUT else None
        return next((each for each in (refined, face) if each.score >= _CLOSE_UP_CUT), None)

    def _faint_close_up(self, image: Image.Image, small: _SmallCopy) -> Sighting | None:
        """Try hard for a face that fills the picture: a profile may show only after several looks."""
        for side in _RETRY_SIDES:
            for face in self._overview(small, _FAINT, side)[:1]:
                if face.size[1] < _CLOSE_UP * max(image.size):
                    continue
                looks = [face]
                for view in _FURTHER_VIEWS:
                    looks.append(self._look(image, looks[-1], view, mirror=True))
                if (best := max(looks, key=lambda look: look.score)).score >= _CLOSE_UP_CUT:
                    return best
        return None

    def _sideways_faces(self, image: Image.Image, main_only: bool, upright_score: float) -> list[Sighting]:
        """Those of the better quarter turn, if it shows a sure face that clearly beats the upright ones."""
        width, height = image.size
        needed = max(_SURE, upright_score + _SIDEWAYS_LEAD)
        best: list[Sighting] = []
        for turn, back in (
            (Image.Transpose.ROTATE_90, Similarity(1j, width)),
            (Image.Transpose.ROTATE_270, Similarity(-1j, height * 1j)),
        ):
            turned = image.transpose(turn)
            # A fairly sure upright face is doubted only for what a quick look shows.
            if (
                upright_score >= _SURE
                and best_score(self._overview(_SmallCopy.of(turned), _SURE)) < upright_score
            ):
                continue
            faces = self._upright_faces(turned, main_only)
            if best_score(faces) >= needed:
                needed = best_score(faces)
                best = [
                    Sighting(score, back.apply(centre), size[::-1], back.apply(landmarks))
                    for score, centre, size, landmarks in faces
                ]
        return best

    def _overview(
        self, small: _SmallCopy, cut: float, side: int = _OVERVIEW_SIDE, border: int = _BORDER
    ) -> list[Sighting]:
        overview = _resized(small.image, side / max(small.image.size))
        pixels, scale = np.asarray(overview), np.divide(overview.size, small.full_size)
        height, width = pixels.shape[:2]
        framed = np.zeros((height + 2 * border, width + 2 * border, *pixels.shape[2:]), np.uint8)
        framed[border : border + height, border : border + width] = lightened(pixels, pixels[::4, ::4])
        return merged(self._network(framed, cut), np.full(2, -border), scale)

    def _search(
        self, image: Image.Image, cut: float, shrink: float, progress: Progress = silent
    ) -> list[Sighting]:
        """Faces in ever smaller versions of the picture, from 1 / `shrink` to about the overview's size."""
        levels = []
        most = 2 if max(image.size) <= _TILE else 1  # a small picture may be worth enlarging
        zoom = 1 / max(shrink, 1 / most)
        while zoom * max(image.size) > _OVERVIEW_SIDE:
            levels.append(zoom)
            zoom /= _LEVEL_STEP
        total = sum(len(_tiles(_scaled(image.width, zoom), _scaled(image.height, zoom))) for zoom in levels)
        faces: list[Sighting] = []
        done, level = 0, image
        for zoom in levels:
            # Each is made from the last, unless that was enlarged.
            source = level if level.width <= image.width else image
            level = _resized(source, zoom * image.width / source.width)
            for tile in _tiles(*level.size):
                progress("Finding faces", done, total)
                faces += self._in_tile(level, tile, np.divide(level.size, image.size), cut)
                done += 1
        return faces

    def _in_tile(self, level: Image.Image, tile: Box, scale: Floats, cut: float) -> list[Sighting]:
        corner, size = np.array(tile[:2]), np.array(tile[2:])
        start = np.maximum(corner - _TILE_MARGIN, -_BORDER)
        end = np.minimum(corner + size + _TILE_MARGIN, np.add(level.size, _BORDER))
        found = self._network(np.asarray(level.crop((*start.tolist(), *end.tolist()))), cut)
        # Tiles share the faces on their common edge, since each may place the centre on the other's side.
        offsets = np.abs(found.centres + start - corner - size / 2)
        own = (offsets <= size / 2 + _BORDER).all(axis=1) & (found.sizes.max(axis=1) <= 2 * _TILE_MARGIN)
        return merged(found.take(own), start, scale)

    def _in_tight_crop(self, image: Image.Image, face: Sighting) -> Sighting:
        """A closer look would take the crop's edge for the head's, so the framing is the other clue."""
        landmarks = face.landmarks
        mirror_image = _SmallCopy.of(image.transpose(Image.Transpose.FLIP_LEFT_RIGHT))
        if mirrored := self._overview(mirror_image, _WORTH_A_LOOK):
            landmarks = (landmarks + _mirrored(mirrored[0].landmarks, image.width)) / 2
        if abs(yaw(landmarks)) < _TURNED:
            landmarks = (1 - _FRAMING_WEIGHT) * landmarks + _FRAMING_WEIGHT * tight_crop_landmarks(image.size)
        return face._replace(landmarks=landmarks)

    def _refined(self, image: Image.Image, face: Sighting) -> Sighting:
        """The face with better landmarks. A sure, level and frontal one gets one look; a close-up, two."""
        face = face._replace(landmarks=_rolled_further(face.landmarks, 1))
        first = self._look(image, face, _FIRST_VIEW, mirror=False)
        correction = cmath.phase(Similarity.fit(face.landmarks, first.landmarks).factor)
        if first.score >= _SURE and abs(correction) < _LEVEL and abs(yaw(first.landmarks)) < _TURNED:
            if face.size[1] < _CLOSE_UP * max(image.size):
                return first
            # The overview showed a close-up as large as the first view did, so only a larger one adds detail.
            closer = self._look(image, first, _FURTHER_VIEWS[0], mirror=True)
            return first._replace(landmarks=closer.landmarks) if closer.score >= _SURE else first
        if max(first.score, face.score) < _SURE and first.score < _WORTH_A_LOOK:
            return first
        looks = [first if first.score >= face.score - _SCORE_SLACK else face]
        for view in _FURTHER_VIEWS:
            look = self._look(image, looks[-1], view, mirror=True)
            if look.score < looks[-1].score - _SCORE_SLACK:
                break
            looks.append(look)
        last = looks[-2:]
        return face._replace(
            score=max(look.score for look in last),
            landmarks=np.mean([look.landmarks for look in last], axis=0),
        )

    def _look(self, image: Image.Image, face: Sighting, view: tuple[int, int], mirror: bool) -> Sighting:
        """The face as seen upright and at a good size, averaged with its mirror image if asked."""
        side, template_side = view
        factor, shift = template_to_picture(face.landmarks)
        step = factor * TEMPLATE_SIDE / template_side
        to_picture = Similarity(step, shift + (factor * TEMPLATE_SIDE - step * side) * (0.5 + 0.5j))
        pixels = np.asarray(warp(image, to_picture, (side, side)))
        middle = slice(side // 3, 2 * side // 3, 2)
        pixels = lightened(pixels, pixels[middle, middle])
        scores, landmarks = [], []
        for mirrored in (False, True) if mirror else (False,):
            found = self._network(pixels[:, ::-1] if mirrored else pixels, self.least_score)
            found = found.take(np.hypot(*(found.centres - side / 2).T) < 0.3 * template_side)
            if len(found.scores):
                seen = consensus(found)
                points = _mirrored(seen.landmarks, side) if mirrored else seen.landmarks
                scores.append(seen.score)
                landmarks.append(to_picture.apply(points))
        if not scores:
            return face._replace(score=0.0)
        return face._replace(
            score=sum(scores) / len(scores), landmarks=_rolled_further(np.mean(landmarks, axis=0), factor)
        )


def _tiles(width: int, height: int) -> list[Box]:
    """A side that a tile and its margins would cover anyway is not divided."""

    def spans(side: int) -> list[tuple[int, int]]:
        if side <= _TILE + 2 * _TILE_MARGIN:
            return [(0, side)]
        return [(start, _TILE) for start in range(0, side, _TILE)]

    return [
        Box(x, y, across, down) for (x, across), (y, down) in itertools.product(spans(width), spans(height))
    ]


def _rolled_further(landmarks: Floats, view: complex) -> Floats:
    """Make up for the network's bias to upright faces. The angle of `view` is that of what it was shown."""
    if abs(yaw(landmarks)) >= _TURNED:  # a profile's roll is too uncertain to amplify
        return landmarks
    roll = cmath.phase(template_to_picture(landmarks).factor / view)
    turn = cmath.exp(1j * (_ROLL_GAIN - 1) * roll)
    centre = complex(*landmarks.mean(axis=0))
    return Similarity(turn, centre - turn * centre).apply(landmarks)


def _mirrored(landmarks: Floats, width: int) -> Floats:
    """The eyes trade places, and so do the mouth corners."""
    return np.asarray(landmarks[[1, 0, 2, 4, 3]] * (-1, 1) + (width, 0))


def _overflows(face: Sighting, image_size: tuple[int, int]) -> bool:
    longer = max(image_size)
    if face.size[1] < longer:
        return False
    return abs(template_to_picture(face.landmarks).factor) * TEMPLATE_SIDE >= _TIGHT * longer


def _framing_is_surer(face: Sighting, image_size: tuple[int, int]) -> bool:
    """A frontal face larger than its picture has little room to move, less than doubtful landmarks err by."""
    larger = face.size[1] >= 1.1 * max(image_size)
    return bool(larger and face.score < _SURE and abs(yaw(face.landmarks)) < _TURNED)


def _is_portrait(face: Sighting, image_size: tuple[int, int]) -> bool:
    central = np.abs(face.centre / image_size - 0.5).max() < 0.25
    return bool(central and face.size[1] >= _PORTRAIT * max(image_size))


def _is_plain(face: Sighting, image_size: tuple[int, int]) -> bool:
    least, most = _PLAIN_HEIGHTS
    is_middling = least <= face.size[1] / max(image_size) <= most
    return bool(face.score >= _PLAIN_SCORE and is_middling and _is_portrait(face, image_size))


def _scaled(side: int, zoom: float) -> int:
    return max(round(side * zoom), 1)


def _resized(image: Image.Image, zoom: float) -> Image.Image:
    size = _scaled(image.width, zoom), _scaled(image.height, zoom)
    return image if size == image.size else image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1)
