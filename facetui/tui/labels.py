"""Names of methods for narrow places. A user's own model may be named by a long path."""

from facetui.engine.recognition.recipe import Recipe


def short_method(recipe: Recipe) -> str:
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


def short_label(label: str, recipe: Recipe) -> str:
    return label.replace(recipe.method, short_method(recipe), 1)
