"""The two things that are never done unasked: connecting to the hub, and running code that a file names."""

from functools import partial

from facetui.engine.core import weights
from facetui.engine.recognition.recipe import Recipe
from facetui.tui.host import Host
from facetui.tui.session import jobs
from facetui.tui.session.runner import Activity, DownloadNeeded, Lane, Request
from facetui.tui.widgets.prompts import Question


class ConsentQuestion(Question):
    DEFAULT_CSS = "ConsentQuestion > Vertical.dialog--box { width: 72; }"


async def answer_request(host: Host, request: Request) -> None:
    if isinstance(request, DownloadNeeded):
        await _offer_download(host, request)
    else:
        await confirm_model(host)


async def confirm_model(host: Host) -> None:
    """Ask whether the loaded model's code may run, and if so test the model."""
    model = host.session.state.model
    if model and model.recipe.is_unconfirmed and await confirmed_recipe(host, model.recipe):
        host.session.start(Lane.MODEL, Activity.TESTING, partial(jobs.confirm_model, host.session.state))


async def confirmed_recipe(host: Host, recipe: Recipe) -> Recipe | None:
    """The recipe, ready to run; None if it names code and the user says no."""
    if not recipe.is_unconfirmed:
        return recipe
    state = host.session.state
    known = [state.setup.recipe, *(run.setup.recipe for run in state.runs)]
    named_already = any(each.method == recipe.method and not each.is_unconfirmed for each in known)
    keywords = f", with the keywords {recipe.keywords}" if recipe.keywords else ""
    question = (
        f"A file names {recipe.method} as its method{keywords}. "
        "That is code, and it can do anything that you can. Import and run it?"
    )
    if named_already or await host.ask(ConsentQuestion(question, title="Run code")):
        return recipe.confirmed(recipe.method, None)
    return None


async def _offer_download(host: Host, request: DownloadNeeded) -> None:
    failed = request.job
    if any(
        job is not failed and (job.lane, job.target) == (failed.lane, failed.target)
        for job in host.session.jobs
    ):
        return  # the user has asked for something else since
    # A network's faces are found by YuNet, so one question covers both.
    needed = dict.fromkeys([request.error.wanted, weights.YUNET])
    missing = [each for each in needed if weights.locate(each) is None]
    listed = " and ".join(f"{each.repository} ({_size(each)})" for each in missing)
    question = (
        f"This needs weights that are not on this machine. Download {listed} from {weights.hub_address()}?"
    )
    if not missing or await host.ask(ConsentQuestion(question, title="Download")):
        host.session.download_and_retry(request, missing)
    else:
        host.say(str(request.error), "warning")


def _size(file: weights.HubFile) -> str:
    if file.size is None:
        return f"{file.file}, whose size only the hub knows"
    return f"{file.size / 1e6:.1f} MB"
