"""The sum of squared differences: the nearest enrolled face, pixel by pixel."""

from dataclasses import dataclass

from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.recognition.methods.base import Fit, Method, Training
from facetui.engine.recognition.nearest import nearest_distances, paired_distances


@dataclass(frozen=True)
class Ssd(Method):
    faces: Pixels  # (faces, height, width), a quarter of the size of their vectors
    labels: Ints  # (faces,)

    @classmethod
    def fit(cls, training: Training) -> Fit:
        return Fit(cls(training.recipe, training.space, training.faces, training.labels))

    def embed(self, faces: Pixels) -> Floats:
        # Centring changes no difference, but shorter vectors lose less to rounding.
        return self.space.centre(faces)

    def distances(self, vectors: Floats) -> Floats:
        return nearest_distances(vectors, lambda block: self.embed(self.faces[block]), self.labels)

    def compare(self, first: Floats, second: Floats) -> Floats:
        return paired_distances(first, second)
