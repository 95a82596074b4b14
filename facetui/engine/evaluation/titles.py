"""The figures that a report's summary shows, in order, with their names there."""

TITLES = {
    "rank1": "rank-1",
    "rank5": "rank-5",
    "rank10": "rank-10",
    "pair_accuracy": "pair accuracy",
    "pair_accuracy_error": "standard error",
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "strangers_let_in": "strangers let in",
    "eer": "EER",
    "failures_to_detect": "no face found",
}

NOT_RATES = frozenset({"train_seconds", "query_seconds"})
"""Figures that are plain numbers. Any other is a fraction, and is shown in percent."""
