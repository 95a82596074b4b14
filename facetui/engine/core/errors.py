"""The one exception that facetui raises on purpose, and its one kind of warning."""


class FacetuiError(Exception):
    """An expected failure. Its message is one line that names the cause and the mend."""


class FacetuiWarning(UserWarning):
    """Something was skipped or assumed, and the work went on."""


class MissingExtraError(FacetuiError):
    """An optional library is needed, and is not installed."""

    def __init__(self, extra: str, library: str) -> None:
        super().__init__(extra, library)

    def __str__(self) -> str:
        extra, library = self.args
        return f"this needs {library}, which is not installed; run: pip install 'facetui[{extra}]'"
