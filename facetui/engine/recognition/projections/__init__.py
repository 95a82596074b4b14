"""What is learnt from a gallery: the maps from embeddings to the vectors that are compared."""
