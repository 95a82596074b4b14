"""Learning from a gallery, and answering who a face is."""
