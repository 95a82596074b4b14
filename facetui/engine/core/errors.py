"""The one exception that facetui raises on purpose, and its one kind of warning."""


class FacetuiError(Exception):
    """An expected failure. Its message is one line that names the cause and the mend."""


class FacetuiWarning(UserWarning):
    """Something was skipped or assumed, and the work went on."""
