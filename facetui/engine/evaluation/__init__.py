"""Experiments: protocols, and the figures that come of them."""
