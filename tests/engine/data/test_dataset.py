import random
import sys
import unicodedata
from pathlib import Path

import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import resolve
from facetui.engine.data.dataset import open_dataset
from facetui.engine.data.lists import listed_paths
from facetui.engine.data.names import natural_key
from facetui.engine.data.samples import Sample


@pytest.fixture(autouse=True)
def _work_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*paths):
    for path in paths:
        Path("d", path).parent.mkdir(parents=True, exist_ok=True)
        Path("d", path).touch()


def people(source="d", **options):
    return {each.path.removeprefix("d/"): each.person for each in open_dataset(source, **options).samples}


def listing(text, name="d/list.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def test_the_sample_is_in_natural_order():
    dataset = open_dataset("@sample")
    expected = [(f"s{person}", f"{number}.png") for person in range(1, 41) for number in range(1, 11)]
    assert [(each.person, Path(each.path).name) for each in dataset.samples] == expected
    assert (dataset.name, dataset.skipped, dataset.notes) == ("@sample", (), ())
    assert resolve("@sample/s1/1.png") == dataset.samples[0].path
    assert Path(resolve("@sample/astronaut.png")).is_file()


def test_natural_order_is_total():
    ordered = ["2", "10", "Ana", "ana", "Bob", "s02", "s2", "s2/1", "s2 b", "s10", "s" + "9" * 5000, "s²"]
    assert sorted(random.Random(0).sample(ordered, len(ordered)), key=natural_key) == ordered


LAYOUTS = {
    "wrapper": {"w/ana/1.png": "ana", "w/ana/2019/1.png": "ana", "w/bob/x": "bob"},
    "one person in a wrapper": {"ana/1.png": "ana", "ana/2.png": "ana"},
    "flat in a wrapper": {f"w/s{person}.{mood}": f"s{person}" for person in "12" for mood in ("sad", "wink")},
    "splits": {"train/ana/1.png": "ana", "train/bob/1.png": "bob", "Test_Set/ana/2.png": "ana"},
    "people named like splits": {"Val/1.png": "Val", "Dev/1.png": "Dev"},
    "camera": {"IMG_0001.jpg": "d", "DSC01234.JPG": "d", "20240131_120000.jpg": "d"},
    "accents": {
        "José/1.png": "José",
        unicodedata.normalize("NFD", "José/2.png"): "José",
        "[b]=1/1.png": "[b]=1",
    },
    "flat": {
        "subject01.happy": "subject01",
        "subject01.sad.png": "subject01",
        "Ana_Ruiz_0003.jpg": "Ana_Ruiz",
        "ana.02.pgm": "ana",
        "ana (2).JPG": "ana",
        "ana - Copy.jpg": "ana",
        "07.tga": "07",
        "yaleB01_P00A+000E-20.pgm": "yaleB01",
        "User.3.17.jpg": "User.3",
        "person_01.png": "person_01",
        "john.smith.1.png": "john.smith",
        "김민준_1.png": "김민준",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_name_people_alike_in_a_folder_and_in_a_list_of_paths(layout):
    make(*LAYOUTS[layout])
    assert people() == LAYOUTS[layout]
    if layout != "one person in a wrapper":  # a list has no wrapper
        assert people(listing("\n".join(LAYOUTS[layout]))) == LAYOUTS[layout]


def test_litter_is_passed_over_silently():
    make("w/ana/1.png", "w/bob/1.png", "README", ".DS_Store", "__MACOSX/w/ana/1.png", "w/notes/a.txt")
    make("w/ana/._1.png", "w/ana/Thumbs.db", "w/ana/ana.info", "w/ana/1.png:Zone.Identifier")
    assert people() == {"w/ana/1.png": "ana", "w/bob/1.png": "bob"}
    assert not open_dataset("d").skipped


@pytest.mark.parametrize(
    ("kept", "stray"), [(["ana/1.png", "bob/1.png"], "group.png"), (["a_1.png", "b_1.png"], "old/a_1.png")]
)
def test_pictures_outside_the_layout_are_reported(kept, stray):
    make(*kept, stray)
    assert list(people()) == kept
    assert [item.path for item in open_dataset("d").skipped] == [f"d/{stray}"]


@pytest.mark.parametrize(
    ("paths", "note"),
    [
        (["1.png", "2.png"], "one picture each"),
        (["face1.png", "Face1.jpg", "face1.gif"], "count as two people"),
        (["pose_1.png", "pose_2.png"], "finds only pose"),
        (["train/a/1.png", "test/a/2.png"], "--test"),
        (["men/a/1.png", "women/b/1.png"], "hold only folders"),
    ],
)
def test_a_doubtful_guess_is_pointed_out(paths, note):
    make(*paths)
    assert note in " ".join(open_dataset("d").notes)


def test_links_are_followed_but_never_in_circles():
    make("ana/1.png", "../elsewhere/1.png")
    for link, target in {"bob": "../elsewhere", "ana/up": "../..", "alias": "ana", "ana/me": "me"}.items():
        Path("d", link).symlink_to(target)
    assert people() == {"ana/1.png": "ana", "ana/me": "ana", "bob/1.png": "bob"}
    assert [item.path for item in open_dataset("d").skipped] == ["d/alias", "d/ana/up"]


def test_dots_are_removed_from_paths_unless_they_follow_a_link():
    make("real/lists/x.txt", "real/1.png")
    Path("d/link").symlink_to("real/lists")
    listing("../1.png;ana", "d/real/lists/a.csv")
    assert people("./d/real/lists/a.csv") == {"real/1.png": "ana"}
    assert people("d/link/a.csv") == {"link/../1.png": "ana"}


def test_a_pattern_overrides_the_guess():
    make("x/ana1.png", "x/ana2.png", "y/bob1.png", "y/9.png")
    assert people(person="^([a-z]+)") == {"x/ana1.png": "ana", "x/ana2.png": "ana", "y/bob1.png": "bob"}
    assert [item.path for item in open_dataset("d", person="^[a-z]+").skipped] == ["d/y/9.png"]
    assert set(people(person="^([^/]+)/").values()) == {"x", "y"}
    for pattern, message in (("(", "not a regular expression"), ("zed", "matches no file")):
        with pytest.raises(FacetuiError, match=message):
            open_dataset("d", person=pattern)


def test_one_picture_is_a_data_set_whatever_its_name():
    Path("subject01.happy").write_bytes(b"P5 1 1 255\n\0")
    dataset = open_dataset("subject01.happy")
    assert (dataset.samples, dataset.single) == ((Sample("subject01.happy", "subject01"),), True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK\3\4", "cut short"),
        (b"\0\0\0\x18ftypmp42\0\0", "a video; save its frames"),
        (bytes(99), "a binary file"),
        (b"FACETUI\0", "a facetui model"),
        (b"", "lists no pictures"),
    ],
)
def test_a_file_of_another_kind_is_named(data, message):
    Path("file").write_bytes(data)
    with pytest.raises(FacetuiError, match=message):
        open_dataset("file")


def test_an_empty_or_absent_folder_is_explained():
    for source in ("d", ""):
        with pytest.raises(FacetuiError, match="No such file"):
            open_dataset(source)
    make("faces.zip")
    with pytest.raises(FacetuiError, match=r"no pictures, but an archive, faces\.zip"):
        open_dataset("d")


@pytest.mark.parametrize(
    "text",
    [
        "a/1.png;Ana Ruiz\nb/é 1.png;007\n",
        "b/é 1.png,007\na/1.png,Ana Ruiz\n./a/1.png,Ana\xa0Ruiz",
        "a\\1.png\tAna Ruiz\r\n\r\nb\\e\u0301 1.png\t007\r\n",
        '\ufeffMy faces, 2024\n\nNAME;File Name\n"Ana Ruiz";"a/1.png"\n007;b/é 1.png\n',
        ",age,path,label\n0,31,a/1.png,Ana Ruiz\n1,40,b/é 1.png,007\n",
        "foto;nombre\n# a comment\nd/a/1.png;Ana Ruiz\nb/é 1.png;007\nb/Thumbs.db;007\n",
        'a/1.png Ana Ruiz\n"b/é 1.png" 007\n',
    ],
)
def test_every_form_of_a_list_gives_the_same_samples(text):
    make("a/1.png", "b/é 1.png")
    dataset = open_dataset(listing(text))
    assert [(each.path, each.person) for each in dataset.samples] == [
        ("d/b/é 1.png", "007"),
        ("d/a/1.png", "Ana Ruiz"),
    ]


def test_paths_alone_may_hold_commas_or_have_row_numbers():
    expected = {"Ruiz, Ana/1.png": "Ruiz, Ana", "bob/1.png": "bob"}
    make(*expected)
    assert people(listing("Ruiz, Ana/1.png\nbob/1.png\n")) == expected
    assert people(listing(',path\n0,"Ruiz, Ana/1.png"\n1,bob/1.png\n')) == expected


def test_the_folder_that_has_every_path_wins():
    make("1.png", "2.png", "lists/1.png")
    assert people(listing("1.png;a\n2.png;b", "d/lists/a.csv")) == {"1.png": "a", "2.png": "b"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.png;a\n\n3.png;b\n4.png;b", "line 3: cannot find the file '3.png', nor 1 more"),
        ("s1.sad;a\n1.png;b", "line 1: cannot find"),
        ("path;person\n3.png;a", "line 2: cannot find"),
        ("1.png;a\n2.png;", "line 2: .* needs a person"),
        ("path,person\n1.png,Ruiz, Ana", "line 2: .*quotes"),
        ("id,path,employee\n1,1.png,Ana\n2,2.png,Ana", "line 1: .*which column"),
        ("path,ID\n1.png,7f3a\n2.png,91c0", "line 1: .*which column"),
        ("index,path\n0,1.png\n1,2.png", "line 1: .*which column"),
        ("0,1.png\n1,2.png", "line 1: .*which column"),
        ("1.png,1,Ana\n2.png,2,Ana", "line 1: .*which column"),
        ("path,name,label\n1.png,1.png,Ana\n2.png,2.png,Ana", "line 1: .*which column"),
        ("path,width,height\n1.png,8,6", "line 1: .*which column"),
    ],
)
def test_a_mistake_in_a_list_names_its_line(text, message):
    make("1.png", "2.png")
    with pytest.raises(FacetuiError, match=message):
        open_dataset(listing(text))


def test_a_course_list_keeps_its_order_and_spelling():
    make("02.tga", "01.tga", "d/01.tga", "d/02.tga")
    found = listed_paths(listing("d\\02.tga\r\nd\\01.tga\r\n"))
    assert found == [("d\\02.tga", "d/02.tga"), ("d\\01.tga", "d/01.tga")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_name_that_is_not_unicode_gives_a_person_that_can_be_printed():
    make("Jos\udce9/1.png")
    assert people() == {"Jos\udce9/1.png": "Jos\\udce9"}


def test_further_columns_are_kept_as_text():
    make("1.png", "2.png")
    titled = open_dataset(listing(",Age,path,person,site\n0,07,1.png,ana,Lyon\n1,40,2.png,bob,\n"))
    assert [each.attributes for each in titled.samples] == [
        {"Age": "07", "site": "Lyon"},
        {"Age": "40", "site": ""},
    ]
    assert open_dataset(listing("1.png;ana;07")).samples == (Sample("d/1.png", "ana", {"column 3": "07"}),)


def test_without_labels_no_name_is_invented_and_no_picture_left_out():
    make("s10/1.png", "s2/1.png", "group.png")
    for source in ("d", listing("s10/1.png;a\ns2/1.png;\ngroup.png;b")):
        dataset = open_dataset(source, labelled=False)
        assert [each.path for each in dataset.samples] == ["d/group.png", "d/s2/1.png", "d/s10/1.png"]
        assert {each.person for each in dataset.samples} == {None}
        with pytest.raises(FacetuiError, match="need names"):
            _ = dataset.labels


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,path,age\n7,a/1.png,30\n7,a/2.png,31\n9,b/1.png,30", ["7", "7", "9"]),
        ("path,id\na/1.png,7\nb/1.png,9", ["7", "9"]),
        ("a/1.png 7\na/2.png 9", ["7", "9"]),
        ("id,path,person\n1,a/1.png,s1\n2,a/2.png,s2", ["s1", "s2"]),
    ],
)
def test_numbers_that_stand_for_people_are_kept(text, expected):
    make("a/1.png", "a/2.png", "b/1.png")
    assert open_dataset(listing(text)).labels == expected


@pytest.mark.parametrize(
    ("name", "folder"),
    [("d/list.txt", "aligned"), ("d/list.txt", "all/all"), ("d/Anno/list.txt", "Img/aligned")],
)
def test_bare_names_are_found_in_the_one_folder_beside_the_list(name, folder):
    make(f"{folder}/1.jpg", f"{folder}/2.jpg", "Img/few/1.jpg")
    assert people(listing("1.jpg 20\n2.jpg 20\n", name)) == {f"{folder}/1.jpg": "20", f"{folder}/2.jpg": "20"}
    make("Img/wild/1.jpg", "Img/wild/2.jpg")
    with pytest.raises(FacetuiError, match="in both"):
        open_dataset(name)


def test_a_long_list_is_refused_before_its_files_are_looked_for(monkeypatch):
    monkeypatch.setattr("facetui.engine.data.lists.MAX_FACES", 2)
    make("1.png", "2.png")
    assert len(people(listing("path;person\n1.png;a\n\n2.png;a\n"))) == 2
    with pytest.raises(FacetuiError, match="limit of 2 pictures"):
        open_dataset(listing("1.png;a\n2.png;a\nabsent.png;a\n"))


def crossed(folders, names):
    return [f"{folder}/{name}" for folder in folders for name in names]


@pytest.mark.parametrize(
    ("folders", "names", "expected"),
    [
        (["neutral", "smiling"], ["ana.png", "bob.png"], {"ana", "bob"}),
        (["Session 1", "Session 2"], ["01.tga", "02.tga"], {"01", "02"}),
        (["a", "b"], ["subject1.png", "subject2.png"], {"subject1", "subject2"}),
        (["day_1", "day_2"], ["ana/1.png", "bob/1.png"], {"ana", "bob"}),
    ],
)
def test_folders_that_are_conditions_do_not_become_people(folders, names, expected):
    make(*crossed(folders, names))
    assert set(people().values()) == expected
    assert "conditions" in open_dataset("d").notes[0]


@pytest.mark.parametrize(
    "names",
    [
        ["1.png", "2.png"],
        ["img_1.png", "img_2.png"],
        ["happy.png", "sad.png"],
        ["frontal/01.jpg", "profile/01.jpg"],
        ["2019/1.jpg", "2020/1.jpg"],
    ],
)
def test_people_who_plainly_have_the_same_files_get_no_note(names):
    make(
        *crossed(["001", "002"], names),
        "001/at the beach/x.png" if "/" not in names[0] else f"001/{names[0]}",
    )
    assert (set(people().values()), open_dataset("d").notes) == ({"001", "002"}, ())


def test_where_folders_or_files_could_be_the_people_both_readings_are_given():
    make(*crossed(["kitchen", "garden"], ["ana.png", "bob.png"]))
    (note,) = open_dataset("d").notes
    assert "garden" in note
    assert "ana" in note
    assert set(people(person=note.split("'")[-2]).values()) == {"ana", "bob"}


@pytest.mark.parametrize("header", ["path,age", "path,pose", "image_filename,glasses"])
def test_a_column_that_is_not_titled_for_people_is_not_taken_for_them(header):
    make("ana_1.png", "bob_1.png", "bob_2.png")
    name = listing(f"{header}\nana_1.png,30\nbob_1.png,30\nbob_2.png,45")
    with pytest.raises(FacetuiError, match=f"which column .*{header.split(',')[1]}"):
        open_dataset(name)
    assert set(people(name, person="^[a-z]+").values()) == {"ana", "bob"}
