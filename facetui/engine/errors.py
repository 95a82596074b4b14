"""The one exception that facetui raises on purpose."""


class FacetuiError(Exception):
    """An expected failure. Its message is one line that names the cause and the mend."""
