"""Seeing inside a face space and a match, as pictures."""
