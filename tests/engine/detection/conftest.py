from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SAMPLE = Path(__file__).parents[3] / "sample_data"


@pytest.fixture(scope="session")
def astronaut():
    return Image.open(SAMPLE / "astronaut.png").convert("RGB")


@pytest.fixture(scope="session")
def group():
    return Image.open(SAMPLE / "group.png").convert("L")


@pytest.fixture(scope="session")
def heads():
    """The first picture of each sample person, (40, 112, 92)."""
    return np.array([Image.open(SAMPLE / f"faces/s{person}/1.png").convert("L") for person in range(1, 41)])


@pytest.fixture(scope="session")
def group_heads():
    """The pictures that the group was composed from."""
    names = ["s1/1", "s10/10", "s22/8", "s4/7", "s13/5", "s32/9"]
    return np.array([Image.open(SAMPLE / f"faces/{name}.png").convert("L") for name in names])
