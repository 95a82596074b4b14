"""The headless commands that give what the workbench shows, each as its words after `facetui`."""

from dataclasses import replace

from facetui.engine.recognition.recipe import Recipe
from facetui.tui.session.state import Run, Setup, State, SweepRun


def path_argument(path: str) -> str:
    """A path that no command can take for an option."""
    return f"./{path}" if path.startswith("-") else path


def data_arguments(setup: Setup) -> list[str]:
    words = [path_argument(source) for source in setup.sources]
    if setup.person:
        words += ["--person", setup.person]
    return words


def model_arguments(recipe: Recipe) -> list[str]:
    """What a command must be told before a model with this recipe can answer."""
    words = ["--method", recipe.method] if recipe.is_own_model else []
    if recipe.provider != Recipe().provider:
        words += ["--provider", recipe.provider]
    return words


def evaluate_command(state: State, run: Run, *more: str) -> list[str]:
    """The command that gives `run` again."""
    setup = run.setup
    if state.external and setup.recipe == state.setup.recipe and not (run.result and run.result.recipe):
        words = ["scores", *map(path_argument, setup.sources)]
        if setup.lower_is_alike:
            words.append("--lower-is-alike")
        shared = Recipe(seed=setup.recipe.seed, threshold=setup.recipe.threshold)
        return [*words, *setup.protocol.arguments(), *shared.arguments(), *more]
    if run.model_file:
        tested = replace(setup, sources=(setup.protocol.test,)) if setup.protocol.test else setup
        saved = state.active.path if state.active and run is state.run else None
        model = ["--model", path_argument(saved or run.model_file), *model_arguments(setup.recipe)]
        return ["evaluate", *data_arguments(tested), *model, *more]
    words = ["evaluate", *data_arguments(setup), *setup.protocol.arguments(), *setup.recipe.arguments()]
    if state.external and "--method" not in words:  # embeddings are compared only with a method that is named
        words += ["--method", setup.recipe.method]
    return [*words, *more]


def answers_command(state: State, table: str) -> list[list[str]]:
    """The command that gives a table of the answers as they are shown."""
    closed = [] if state.answers is state.result else ["--closed-set"]
    return [evaluate_command(state, state.run, *closed, "--table", table)] if state.run else []


def sweep_command(sweep_run: SweepRun) -> list[str]:
    setup, curves = sweep_run.setup, sweep_run.sweep.curves
    counts = sorted({count for curve in curves for count in curve.counts})
    is_range = counts == list(range(counts[0], counts[-1] + 1))
    listed = f"{counts[0]}:{counts[-1]}" if is_range else ",".join(map(str, counts))
    sizes = ",".join(str(curve.recipe.size) for curve in curves)
    unused = dict.fromkeys(("size", "stranger_rate", "threshold", "verify_threshold"))
    options = *setup.protocol.arguments(), *Recipe.of(setup.recipe.to_json() | unused).arguments()
    return ["sweep", *data_arguments(setup), *options, "--components", listed, "--size", sizes]
