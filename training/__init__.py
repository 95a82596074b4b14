"""Trains the weights of the default face detector: `python -m training LABELS SCENES`."""
