"""facetui and its peers, side by side."""
