"""An experiment's pictures as each recipe sees them, with nothing slow done twice."""

from dataclasses import dataclass, field, replace

from facetui.engine.core.progress import Progress
from facetui.engine.data.dataset import Dataset
from facetui.engine.embedders.extraction import Extractor
from facetui.engine.embedders.remembering import Memories, shared_memories
from facetui.engine.evaluation.attributes import Attributes
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.recognition.loading import load, load_like, open_embedder, remembering
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.recipe import Recipe

_Key = tuple[object, ...]


@dataclass
class PicturesCache:
    """It keeps the pictures for every network, and for the latest method that works on grey faces."""

    dataset: Dataset
    test: Dataset | None
    _sets: dict[tuple[_Key, _Key], PictureSet] = field(default_factory=dict)
    _memories: Memories = field(default_factory=lambda: shared_memories.get({}))
    _attributes: Attributes | None = None

    def for_recipe(self, recipe: Recipe, progress: Progress) -> PictureSet:
        key = recipe.alignment_key, recipe.embedder_key
        if (found := self._sets.get(key)) is not None:
            return found
        embedder, sets = remembering(open_embedder(recipe), recipe, self._memories), dict(self._sets)
        grey = next((each for each, kept in sets.items() if kept.extractor.embedder.colour is None), None)
        if embedder.colour is None and grey is not None and grey[0] == key[0]:
            found = sets[grey].embedded_by(embedder, progress)
        else:
            loaded = load(self.dataset, recipe, progress, embedder)
            tested = [load_like(self.test, loaded.extractor_for_probes(), progress)] if self.test else []
            found = PictureSet([loaded, *tested])
        if embedder.colour is None and grey is not None:
            self._sets.pop(grey, None)
        # Every method is to meet the same groups, so the first one's measurements stand for all.
        self._attributes = vars(found)["attributes"] = self._attributes or found.attributes
        self._sets[key] = found
        return found

    def for_model(self, model: Model, progress: Progress) -> PictureSet:
        """The test set, or else the data set, made to match a finished model."""
        embedder = remembering(model.extractor.embedder, model.recipe, self._memories)
        extractor: Extractor = replace(model.extractor, embedder=embedder, makes_thumbnails=True)
        return PictureSet([load_like(self.test or self.dataset, extractor, progress)])
