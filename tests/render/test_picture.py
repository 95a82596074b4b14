import io
import re
from pathlib import Path

import numpy as np
import pyte
import pytest
from PIL import Image
from rich.console import Console
from rich.text import Text

from facetui.render.picture import Picture, Strip
from facetui.render.sixel import encode
from facetui.render.terminal import Graphics

SAMPLES = Path(__file__).parents[2] / "sample_data"
SIXEL = Graphics("sixel", (10, 20))
SEQUENCE = re.compile(r"\x1bP.*?\x1b\\")


def face(person=1):
    return np.asarray(Image.open(SAMPLES / "faces" / f"s{person}" / "1.png"))


def decode(sequence):
    """Sixel as DEC's manual has it, a pixel at a time. What is never painted stays -1."""
    width, height, body = re.fullmatch(r'\x1bP[\d;]*q"1;1;(\d+);(\d+)(.*)\x1b\\', sequence).groups()
    image = np.full((int(height), int(width), 3), -1)
    tokens = re.findall(r"#[\d;]+|!\d+[?-~]|[?-~$-]", body)
    assert "".join(tokens) == body
    registers, x, y = {}, 0, 0
    for token in tokens:
        if token[0] == "#":
            register, *definition = map(int, token[1:].split(";"))
            if definition:
                registers[register] = [round(percent * 2.55) for percent in definition[1:]]
        elif token in "$-":
            x, y = 0, y + 6 * (token == "-")
        else:
            count = int(token[1:-1] or 1)
            assert x + count <= int(width)
            for bit in range(6):
                if ord(token[-1]) - 63 >> bit & 1:
                    image[y + bit, x : x + count] = registers[register]
            x += count
    return image


def printed(renderable, width=80, **options):
    options = {"force_terminal": True, "color_system": "truecolor", "no_color": False} | options
    console = Console(file=io.StringIO(), width=width, height=30, **options)
    console.print(renderable)
    return console.file.getvalue()


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (6, 64), (13, 257), (40, 31)])
def test_grey_sixel_decodes_to_within_half_a_step(shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for pixels in noise, np.sort(noise, axis=1), np.zeros(shape, np.uint8), np.full(shape, 255, np.uint8):
        image = decode(encode(pixels, 10**6))
        assert image.min() >= 0
        assert np.abs(image - pixels[..., None]).max() <= 6


def test_a_tight_budget_costs_greys_but_not_the_picture():
    budget = len(encode(face(), 10**6)) * 3 // 4
    assert len(encode(face(), budget)) < budget * 1.1
    assert np.abs(decode(encode(face(), 0)) - face()[..., None]).max() <= 10


def test_colour_sixel_decodes_close_to_the_photo():
    photo = np.asarray(Image.open(SAMPLES / "astronaut.png").convert("RGB").resize((120, 120)))
    image = decode(encode(photo, 10**6))
    assert image.min() >= 0
    assert np.abs(image - photo).mean() < 7


def test_a_small_patch_keeps_its_colour():
    photo = np.array(Image.open(SAMPLES / "astronaut.png").convert("RGB").resize((360, 360)))
    photo[100:160, 100] = 0, 255, 0  # such as the side of a box round a face
    assert np.abs(decode(encode(photo, 10**6))[130, 100] - (0, 255, 0)).max() < 40


@pytest.mark.parametrize(("box", "size"), [((40, 10), (16, 10)), ((8, 30), (8, 5)), ((0, 0), (1, 1))])
def test_a_picture_keeps_its_shape_inside_its_box(box, size):
    picture = Picture(face(), SIXEL, *box)
    height, width, _ = decode(picture.sixel).shape
    assert picture.size == size == (sum(s.cell_length for s in picture.lines[0]), len(picture.lines))
    assert width == size[0] * 10
    assert height % 6 == 0 and 0 <= size[1] * 20 - height < 6


def test_half_blocks_put_each_pixel_in_its_place():
    pixels = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [0, 255, 0]]], np.uint8)
    screen = pyte.Screen(10, 3)
    pyte.Stream(screen).feed(printed(Picture(pixels, Graphics(), 2, 1)))
    left, right = screen.buffer[0][0], screen.buffer[0][1]
    assert (left.data, left.fg, left.bg, right.data, right.bg) == ("▀", "ff0000", "0000ff", " ", "00ff00")


def test_ascii_is_dense_where_the_picture_differs_from_the_background():
    pixels = np.repeat(np.array([[0, 255]], np.uint8), 2, axis=0)
    assert printed(Picture(pixels, Graphics("ascii"), 2, 1)) == " @\n"
    assert printed(Picture(pixels, Graphics("ascii", light=True), 2, 1)) == "@ \n"


def test_half_blocks_without_colour_become_ascii():
    assert printed(Picture(face(), Graphics(), 20, 8), color_system=None).isascii()


def test_forced_sixel_reaches_a_file():
    picture = Picture(face(), SIXEL, 20, 5)
    assert picture.sixel in printed(picture, force_terminal=False, color_system=None)


@pytest.mark.parametrize("mode", ["sixel", "blocks", "ascii"])
def test_a_strip_wraps_and_keeps_captions_under_pictures(mode):
    items = [(face(n), Text(f"s{n}\n0.{n}")) for n in range(1, 6)]
    output = re.sub(r"\x1bD.*?\x1b8\x1b\[A|\x1b\[[\d;]*m", "", printed(Strip(items, Graphics(mode), 5), 30))
    lines = output.splitlines()
    assert lines[5:8] == ["s1        s2        s3", "0.1       0.2       0.3", ""]
    assert lines[13:] == ["s4        s5", "0.4       0.5"]
    assert max(map(len, lines)) <= 30


def test_sixel_starts_above_its_caption_even_as_the_terminal_scrolls():
    screen = pyte.Screen(40, 10)
    stream = pyte.Stream(screen)
    stream.feed("\r\n" * 20)
    strip = Strip([(face(), Text("one")), (face(2), Text("two"))], SIXEL, 5)
    *parts, rest = SEQUENCE.split(printed(strip, 40).replace("\n", "\r\n"))
    corners = []
    for part in parts:
        stream.feed(part)
        corners.append((screen.cursor.x, screen.cursor.y))
    stream.feed(rest.rstrip())
    assert corners == [(0, 4), (10, 4)]
    assert screen.display[9].rstrip() == "one       two"
