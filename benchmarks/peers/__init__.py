"""The same jobs with other libraries, as their users would write them. Nothing here imports facetui."""
