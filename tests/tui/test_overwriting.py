import pytest

import facetui

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")


async def test_a_save_spares_models_and_photos(workbench, sample_folder, tmp_path):
    faces, model = sample_folder(), tmp_path / "m.model"
    facetui.save(facetui.train(faces, method="ssd"), model)
    photo = faces / "s1" / "1.png"
    before = model.read_bytes(), photo.read_bytes()
    async with workbench(faces, size=(200, 40)) as user:
        for keys, path, message in [
            (["e"], "m.model", "is a facetui model"),
            (["s", "down", "enter"], "faces/s1/1.png", "is a picture"),
            (["8", "e"], "faces/s1/1.png", "in the data set being read"),
        ]:
            await user.press(*keys)
            assert message in await user.answer(path)
            await user.press("escape")
    assert (model.read_bytes(), photo.read_bytes()) == before
