"""The mathematics and the files: numpy and Pillow only, and nothing printed."""
