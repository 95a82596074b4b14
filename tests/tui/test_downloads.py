"""Missing weights are fetched only after a yes. The hub is a mock on loopback."""

import sys
import threading

import pytest

import facetui
from facetui.engine.core import weights
from facetui.engine.recognition.recipe import Recipe
from tests.engine.core.test_weights import hub  # noqa: F401

METHOD = "hf:me/mine/net.onnx"
RECIPE = Recipe(method=METHOD, align=False, crop="never")


@pytest.fixture
def served(hub, onnx_file, monkeypatch):  # noqa: F811
    """The hub holds a user's network, and a stand-in for YuNet's file."""
    network = onnx_file([("Flatten", "x", "y")], ["N", 3, 16, 16])
    hub.files["/me/mine/resolve/main/net.onnx"] = network.read_bytes()
    monkeypatch.setattr(weights, "YUNET", weights.HubFile("maker/net", "net.onnx", 120_000))
    return hub


async def test_it_says_from_where_and_how_much_and_a_no_connects_nowhere(workbench, hub):  # noqa: F811
    async with workbench("@sample", recipe=Recipe(method="deep")) as user:
        await user.until("Download")
        assert all(words in user.text for words in ("10.7", "0.1", f"127.0.0.1:{hub.server_port}"))
        assert "FACETUI_WEIGHTS" in await user.press("enter")
    assert not hub.requests


async def test_after_a_yes_the_work_goes_on(workbench, served, sample_folder):
    async with workbench(sample_folder(), recipe=RECIPE) as user:
        await user.until("Download")
        assert not served.requests
        await user.press("y")
        assert user.state.run.label.startswith(METHOD) and user.state.model.weights_sha256


async def test_a_failed_download_is_a_message_and_the_model_stays(workbench, served, sample_folder):
    async with workbench(sample_folder()) as user:
        model = user.state.model
        await user.press("6", "m", "G", "enter")
        await user.answer("hf:me/mine/absent.onnx")
        await user.until("Download")
        assert "404" in await user.press("y") and user.state.model is model


async def test_a_download_shows_its_progress_and_can_be_cancelled(workbench, served, monkeypatch):
    go_on, ended = threading.Event(), threading.Event()

    def download(files, progress):
        progress("Downloading", 1, 2)
        go_on.wait(60)
        try:
            progress("Downloading", 2, 2)
            files.clear()
        finally:
            download.finished = not files
            ended.set()

    monkeypatch.setattr(weights, "download", download)
    async with workbench("@sample", recipe=RECIPE) as user:
        await user.until("Download")
        await user.press("y", wait=False)
        await user.until("downloading")
        assert [job.share for job in user.app.session.jobs] == [0.5]
        assert "Stopped downloading" in await user.press("x")
        go_on.set()
        assert ended.wait(60) and not download.finished and user.state.data is None


async def test_a_missing_extra_is_one_line_and_no_question(workbench, monkeypatch):
    monkeypatch.delenv("FACETUI_WEIGHTS", raising=False)
    monkeypatch.setitem(sys.modules, "huggingface_hub.constants", None)
    async with workbench("@sample", recipe=Recipe(method="deep")) as user:
        assert "facetui[deep]" in user.state.problem and not user.app.screen.is_modal


async def test_detect_and_a_loaded_model_offer_it_too(workbench, pretrained, request, sample_folder):
    facetui.save(facetui.train(sample_folder([1, 2], [1]), method="deep"), "deep.model")
    requests = request.getfixturevalue("hub").requests  # from here on, the weights are missing
    async with workbench(model="deep.model") as user:
        assert "2 people" in user.text and not user.app.screen.is_modal
        await user.press("7", "i")
        await user.answer("@sample/group.png")
        await user.until("10.7")
        await user.press("n")
    assert not requests
