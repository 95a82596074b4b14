"""From a picture to the faces that are compared."""
