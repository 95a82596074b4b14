"""The default recogniser: edge directions, whitened by how one person's pictures vary."""

from dataclasses import dataclass

import numpy as np

from facetui.engine.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.gradients import describe
from facetui.engine.methods.base import Fit, Method, Training
from facetui.engine.progress import blocks


def _describe(faces: Pixels) -> Floats:
    return np.concatenate([describe(faces[part].astype(np.float32)) for part in blocks(len(faces), 8)])


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


@dataclass(frozen=True)
class Gradient(Method):
    whitener: Floats
    templates: Floats

    @classmethod
    def fit(cls, training: Training) -> Fit:
        labels = training.labels
        plain, mirrored = _describe(training.faces), _describe(training.faces[:, :, ::-1])
        starts = np.searchsorted(labels, np.arange(training.people))
        means = np.add.reduceat(plain + mirrored, starts) / (2 * np.bincount(labels)[:, None])
        means = means.astype(np.float32)

        def learn(kept: Flags) -> "Gradient":
            spread = np.concatenate([each[kept] - means[labels[kept]] for each in (plain, mirrored)])
            scatter = spread.T @ spread
            scatter += np.eye(len(scatter)) * (np.trace(scatter) / len(scatter) + 1e-6)
            whitener = np.linalg.inv(np.linalg.cholesky(scatter)).T
            return cls(training.recipe, training.space, whitener, _unit(means @ whitener))

        def without(absent: Flags, faces: Ints) -> tuple[Method, Floats]:
            method = learn(~absent[labels])
            return method, _unit(plain[faces] @ method.whitener)

        return Fit(learn(np.ones(len(labels), bool)), without)

    def embed(self, faces: Pixels) -> Floats:
        return _unit(_describe(faces) @ self.whitener)

    def distances(self, vectors: Floats) -> Floats:
        return np.maximum(1 - vectors @ self.templates.T, 0)

    def compare(self, first: Floats, second: Floats) -> Floats:
        return np.asarray(np.maximum(1 - (first * second).sum(axis=1), 0))
