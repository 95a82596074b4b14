"""Names of methods for narrow places. A user's own model may be named by a long path."""

from facetui.engine.recognition.recipe import Recipe

_LONGEST_METHOD = 20  # characters


def short_method(recipe: Recipe) -> str:
    return without_middle(_without_folders(recipe), _LONGEST_METHOD)


def short_label(label: str, recipe: Recipe) -> str:
    return label.replace(recipe.method, _without_folders(recipe), 1)


def without_middle(text: str, room: int) -> str:
    """Labels start with the method and end with its options, and may differ in either."""
    start = (room - 1) // 2
    return text if len(text) <= room else f"{text[:start]}…{text[start + 1 - room :]}"


def _without_folders(recipe: Recipe) -> str:
    """Without the folders of a file, or the packages of a module, since the end tells models apart."""
    kind, _, location = recipe.method.partition(":")
    if kind == "hf":  # many repositories call their file model.onnx
        return f"hf:{location.partition('/')[2]}"
    if kind == "onnx":
        return f"onnx:{location.rpartition('/')[2]}"
    if kind == "python":
        module, _, function = location.partition(":")
        return f"{module.rpartition('.')[2]}:{function}"
    return recipe.method
