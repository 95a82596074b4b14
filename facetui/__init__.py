"""A terminal workbench for face recognition experiments."""

__version__ = "0.1.0"
