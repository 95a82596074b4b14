"""Files of embeddings that `evaluate` is given in place of a method, or of a data set."""

import os
from dataclasses import replace
from typing import Any, NamedTuple, Self

from facetui.api.arguments import Pictures
from facetui.api.sources import has_embeddings
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.embeddings import Embeddings, read_embeddings
from facetui.engine.evaluation.matching_paths import as_dataset
from facetui.engine.recognition.recipe import values_of


class ReadyMade(NamedTuple):
    embeddings: list[Embeddings]
    is_all: bool  # no other method was named
    dataset: Dataset | None  # the pictures of a file that was given as the data set

    @classmethod
    def take(cls, pictures: Pictures, options: dict[str, Any]) -> Self:
        """Read the files among `options["method"]`, and leave only the other methods there."""
        methods = [] if options.get("method") is None else values_of("method", options["method"])
        paths = [os.fspath(each) for each in methods if _is_file_of_embeddings(each)]
        others = [each for each in methods if not _is_file_of_embeddings(each)]
        if paths:
            options["method"] = others or None
        read = {path: read_embeddings(path, labelled=False) for path in paths}

        dataset = None
        if isinstance(pictures, str | os.PathLike) and has_embeddings([source := os.fspath(pictures)]):
            if not methods:
                raise FacetuiError(
                    f"{source} holds embeddings; give it to `facetui scores`, or add a --method to compare"
                )
            read[source] = read_embeddings(source)
            dataset = as_dataset(source, read[source])
        names = [each.name for each in read.values()]
        embeddings = [
            replace(each, name=path) if names.count(each.name) > 1 else each for path, each in read.items()
        ]
        return cls(embeddings, bool(embeddings) and not others, dataset)


def _is_file_of_embeddings(method: object) -> bool:
    return isinstance(method, str | os.PathLike) and os.fspath(method).lower().endswith(".npz")
