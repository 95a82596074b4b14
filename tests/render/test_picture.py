import base64
import io
import re
import unicodedata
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


def inked(character):
    """(24, 8), from the character's name in Unicode."""
    name, (y, x) = unicodedata.name(character), np.mgrid[0:24, 0:8]
    if name.startswith("BLOCK SEXTANT"):
        return np.isin(1 + 2 * (y // 8) + x // 4, list(map(int, name.partition("-")[2])))
    sides = {"UPPER": y < 12, "LOWER": y >= 12, "LEFT": x < 4, "RIGHT": x >= 4}
    if name.startswith("QUADRANT"):
        return np.any(
            [sides[a] & sides[b] for a, b in re.findall(r"(UPPER|LOWER) (LEFT|RIGHT)", name)], axis=0
        )
    side, count, part = re.match(r"(\w+) (?:(\w+) )?(HALF|QUARTER|EIGHTH)", name).groups()
    eighths = {None: 1, "ONE": 1, "THREE": 3, "FIVE": 5, "SEVEN": 7}[count] * {"H": 4, "Q": 2, "E": 1}[
        part[0]
    ]
    return {
        "UPPER": y < 3 * eighths,
        "LOWER": y >= 24 - 3 * eighths,
        "LEFT": x < eighths,
        "RIGHT": x >= 8 - eighths,
    }[side]


BLOCKS = "▘▝▀▖▌▞▛▗▚▐▜▄▙▟▁▂▃▅▆▇▏▎▍▋▊▉"
SEXTANTS = "".join(map(chr, range(0x1FB00, 0x1FB3C)))


@pytest.mark.parametrize(("mode", "shapes"), [("blocks", BLOCKS), ("sextants", BLOCKS + SEXTANTS)])
def test_a_picture_that_is_a_glyph_is_drawn_as_that_glyph(mode, shapes):
    for shape in shapes:
        pixels = np.where(inked(shape)[..., None], (230, 40, 20), (10, 60, 200)).astype(np.uint8)
        [[(text, style, _)]] = Picture(pixels, Graphics(mode, (8, 24)), 1, 1).lines
        drawn = np.where(inked(text)[..., None], style.color.triplet, style.bgcolor.triplet)
        assert np.abs(drawn - pixels).max() < 20, shape


def test_without_true_colour_only_the_standard_colours_are_used():
    photo = np.asarray(Image.open(SAMPLES / "astronaut.png").convert("RGB"))
    styles = [
        each.style for line in Picture(photo, Graphics(true_colour=False), 30, 15).lines for each in line
    ]
    codes = {colour.number for style in styles for colour in (style.color, style.bgcolor)}
    assert len(codes) > 20 and codes <= set(range(16, 256))


def test_a_terminal_with_sixteen_registers_is_asked_for_no_more():
    photo = np.asarray(Image.open(SAMPLES / "astronaut.png").convert("RGB").resize((120, 120)))
    for pixels in photo, photo[..., 0]:
        sequence = Picture(pixels, Graphics("sixel", (10, 20), registers=16), 12, 6).sixel
        assert max(map(int, re.findall(r"#(\d+)", sequence))) < 16
        assert np.abs(decode(sequence) - np.atleast_3d(pixels)).mean() < 13


def test_under_tmux_a_row_of_pictures_is_one_sixel_that_spares_the_gaps():
    graphics = Graphics("sixel", (10, 20), in_tmux=True)
    output = printed(Strip([(face(n), Text("")) for n in range(1, 13)], graphics, 6))
    rows = list(map(decode, SEQUENCE.findall(output)))
    assert [row.shape[1] for row in rows] == [6 * 120 - 20] * 2
    assert (rows[0][:, 100:120] == -1).all()
    assert np.abs(rows[0][:, 120:220] - decode(Picture(face(2), SIXEL, 80, 6).sixel)).mean() < 6
    assert set(output) & set(BLOCKS)  # for its history, which keeps no pixels


def test_kitty_gets_the_picture_in_chunks_and_is_asked_for_no_reply():
    commands = re.findall(
        r"\x1b_G(.*?);(.*?)\x1b\\", printed(Picture(face(), Graphics("kitty", (10, 20)), 20, 10))
    )
    keys = [dict(each.split("=") for each in listed.split(",")) for listed, _ in commands]
    assert [each["m"] for each in keys] == ["1"] * (len(keys) - 1) + ["0"] and len(keys) > 1
    assert (keys[0]["a"], keys[0]["f"], keys[0]["c"], keys[0]["r"]) == ("T", "100", "16", "10")
    assert all(each["q"] == "2" for each in keys) and max(len(data) for _, data in commands) == 4096
    sent = Image.open(io.BytesIO(base64.b64decode("".join(data for _, data in commands))))
    assert np.abs(np.asarray(sent.convert("L"), int) - face()).max() <= 2


def test_ascii_is_dense_where_the_picture_differs_from_the_background():
    pixels = np.repeat(np.array([[0, 255]], np.uint8), 2, axis=0)
    assert printed(Picture(pixels, Graphics("ascii"), 2, 1)) == " @\n"
    assert printed(Picture(pixels, Graphics("ascii", light=True), 2, 1)) == "@ \n"


def test_blocks_without_colour_become_ascii():
    assert printed(Picture(face(), Graphics(), 20, 8), color_system=None).isascii()


def test_forced_sixel_reaches_a_file():
    picture = Picture(face(), SIXEL, 20, 5)
    assert picture.sixel in printed(picture, force_terminal=False, color_system=None)


@pytest.mark.parametrize("mode", ["sixel", "blocks", "ascii"])
def test_a_strip_wraps_and_keeps_captions_under_pictures(mode):
    items = [(face(n), Text(f"s{n}\n0.{n}")) for n in range(1, 6)]
    output = re.sub(r"\x1b7.*?\x1b8|\x1b\[[\d;]*m", "", printed(Strip(items, Graphics(mode), 5), 30))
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
