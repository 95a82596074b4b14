"""From faces to vectors, with no gallery."""
