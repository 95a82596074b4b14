"""Collections of faces: scanning, labelling, clustering and search; and the audit of a data set."""
