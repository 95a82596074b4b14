"""The files and conventions of the eigenfaces course program."""
