"""The jobs, on paths or numpy arrays. `import facetui` offers them, and the commands call them."""
