import pytest

from facetui.engine.core.text import plain


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jann", r"\x1b[2Jann"),
        ("a\nb\tc\r", r"a\nb\tc\r"),
        ("\x9b31m\x7f", r"\x9b31m\x7f"),
        ("gpj.\u202eexe\u2066", r"gpj.\u202eexe\u2066"),
        ("caf\udce9", r"caf\udce9"),
    ],
)
def test_what_a_terminal_would_obey_is_spelled_out(text, shown):
    assert plain(text) == shown


@pytest.mark.parametrize("name", ["José O'Neil", "山田 太郎", "[bold]x", "a\\b", "می\u200cرود"])
def test_real_names_are_untouched(name):
    assert plain(name) == name
