import json
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from facetui.cli.main import run

SAMPLE = Path(__file__).parents[1] / "sample_data"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(capsys):
    """Runs `facetui ARGUMENTS...` in this process."""

    def call(*arguments):
        capsys.readouterr()
        status = run([str(each) for each in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def sample_path():
    """(person, picture), both from 1 -> the path of a sample face."""
    return lambda person, picture: SAMPLE / "faces" / f"s{person}" / f"{picture}.png"


@pytest.fixture(scope="session")
def sample_arrays(sample_path):
    """(people, pictures) -> a stack of sample faces and their names."""

    def stack(people, pictures):
        chosen = [(person, picture) for person in people for picture in pictures]
        faces = np.array([Image.open(sample_path(*each)) for each in chosen])
        return faces, [f"s{person}" for person, _ in chosen]

    return stack


@pytest.fixture
def sample_folder(tmp_path, sample_path):
    """(people, pictures) -> a new data set of those sample faces."""

    def copy(people=range(1, 7), pictures=range(1, 5), name="faces"):
        for person in people:
            (tmp_path / name / f"s{person}").mkdir(parents=True)
            for picture in pictures:
                shutil.copy(sample_path(person, picture), tmp_path / name / f"s{person}")
        return tmp_path / name

    return copy
