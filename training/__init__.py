"""Trains the weights of the default face detector: `python -m training FACES SCENES`."""
