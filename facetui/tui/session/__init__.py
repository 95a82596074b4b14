"""What the workbench knows and does, apart from any widget."""
