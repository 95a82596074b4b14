"""Colour cues, which veto boxes that are not coloured as a face is expected to be."""

from functools import cached_property

import numpy as np
from PIL import Image, ImageFilter

from facetui.engine.core.arrays import Flags, Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.detection.settings import DetectorOptions, GreyPictureError
from facetui.engine.detection.sums import box_means, running_sums, window_sums

MAP_SIDE = 1280
"""Colours are read from a copy of the picture with no side longer than this."""

_PATCH_RADIUS = 5
_GREY = 2  # levels between a colour's channels that are only rounding
_HUE_SIGMAS = 3.5
_HUE_NOISE = 0.01  # the least spread of chromaticity, so that a few faces do not veto all others


def require_face_colours(options: DetectorOptions, face_colours: Floats | None) -> None:
    """Refuse the cues that compare with the training faces' colours (faces, 3), if those have none."""
    limited = options.mean_colour and options.colour_limit is not None
    if not (limited or options.learnt_colour):
        return
    flag = "--colour-limit" if limited else "--learnt-colour"
    if face_colours is None:
        raise FacetuiError(f"{flag} needs the colours of a model's faces; use `facetui detect --model MODEL`")
    if not len(_coloured(face_colours)):
        raise FacetuiError(
            f"{flag} needs a model trained on colour pictures, and these were grey; leave it out"
        )


def colour_copy(image: Image.Image) -> Image.Image:
    """The copy that colours are read from. A grey picture is refused, even if it is stored as RGB."""
    shrink = max(max(image.size) / MAP_SIDE, 1)
    width, height = (max(round(side / shrink), 1) for side in image.size)
    copy = image.resize((width, height), Image.Resampling.BOX).convert("RGB")
    red, green, blue = (np.asarray(band, np.int16) for band in copy.split())
    if max(np.abs(red - green).max(), np.abs(green - blue).max()) <= _GREY:
        raise GreyPictureError("it is grey, and colour cues and skin maps need colour; leave them out")
    return copy


class Cues:
    """The colours of one picture. Boxes and sizes are in pixels of its `full_size`."""

    def __init__(
        self,
        image: Image.Image,
        full_size: tuple[int, int],
        options: DetectorOptions,
        face_colours: Floats | None = None,
    ) -> None:
        require_face_colours(options, face_colours)
        self._image = colour_copy(image)
        self._zoom = np.divide(self._image.size, full_size)
        self._options = options
        self._face_colours = _coloured(np.empty((0, 3)) if face_colours is None else face_colours)

    def allow(self, boxes: Floats) -> Flags:
        """Whether each of boxes (n, 4) passes every cue that is on."""
        options, boxes = self._options, boxes * np.tile(self._zoom, 2)
        allowed = np.ones(len(boxes), bool)
        if options.skin_vote:
            allowed &= box_means(running_sums(~self.skin), boxes) <= options.skin_tolerance
        if options.mean_colour or options.learnt_colour:
            bands = self._image.split()
            colours = np.column_stack([box_means(running_sums(np.asarray(each)), boxes) for each in bands])
            if options.mean_colour:
                allowed &= _is_reddish(colours)
            if options.mean_colour and options.colour_limit is not None:
                differences = colours - self._face_colours.mean(axis=0)
                allowed &= np.square(differences).mean(axis=1) <= options.colour_limit
            if options.learnt_colour:
                allowed &= _hue_distances(colours, self._face_colours) <= _HUE_SIGMAS
        return allowed

    @cached_property
    def skin(self) -> Flags:
        """(height, width): whether the mean colour of the 11x11 patch around each pixel is that of skin."""
        patches = self._image.filter(ImageFilter.BoxBlur(_PATCH_RADIUS))
        red, green, blue = (np.asarray(band, np.int16) for band in patches.split())
        # In tenths, so that a colour on a boundary is judged exactly. Black would meet every ratio.
        ratios = (
            (10 * red >= 12 * green)
            & (10 * red <= 28 * green)
            & (green <= 8 * blue)
            & (10 * green >= 9 * blue)
        )
        skin: Flags = ratios & (red + green + blue >= max(3 * self._options.skin_brightness, 1))
        return skin

    def voted(self, window: tuple[float, float]) -> Flags:
        """(height, width): the pixels that lie in some window of (width, height) that passes the vote."""
        width, height = np.clip(np.rint(window * self._zoom), 1, self._image.size).astype(int).tolist()
        passes = window_sums(~self.skin, height, width) / (height * width) <= self._options.skin_tolerance
        return window_sums(np.pad(passes, [(height - 1,) * 2, (width - 1,) * 2]), height, width) > 0

    def maps(self, window: tuple[float, float]) -> tuple[Pixels, Pixels]:
        """The skin map and the map after the vote, white on black."""
        return self.skin * np.uint8(255), self.voted(window) * np.uint8(255)


def _coloured(colours: Floats) -> Floats:
    return np.asarray(colours[np.ptp(colours, axis=1) > _GREY])


def _is_reddish(colours: Floats) -> Flags:
    red, green, blue = colours.T
    return np.asarray((red >= 1.2 * green) & (red >= 1.2 * blue) & (green >= blue) & (red > 0))


def _hue_distances(colours: Floats, examples: Floats) -> Floats:
    """(n, 3) -> (n,): Mahalanobis distances from the examples' chromaticity, which ignores brightness."""
    hues, known = (
        each[:, :2] / np.maximum(each.sum(axis=1, keepdims=True), 1) for each in (colours, examples)
    )
    spread = np.cov(known.T, bias=True) + _HUE_NOISE**2 * np.eye(2)
    offsets = hues - known.mean(axis=0)
    return np.asarray(np.sqrt(np.vecdot(offsets @ np.linalg.inv(spread), offsets)))
