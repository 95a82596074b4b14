"""Colours that are all among the 256 standard ones, since SSH seldom says that a terminal has more."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme


def _variables(cursor: str, resting: str, bar: str, track: str, **text: str) -> dict[str, str]:
    return {
        "block-cursor-background": cursor,
        "block-cursor-foreground": "#ffffff",
        "block-cursor-blurred-background": resting,
        "scrollbar": bar,
        "scrollbar-background": track,
        **{f"text-{name}": colour for name, colour in text.items()},
    }


DARK = Theme(
    "facetui-dark",
    primary="#5fafff",
    accent="#ffaf5f",
    warning="#ffaf00",
    error="#ff5f5f",
    success="#87d75f",
    foreground="#dadada",
    background="#121212",
    surface="#1c1c1c",
    panel="#303030",
    variables=_variables(
        "#005fd7", "#3a3a3a", "#6c6c6c", "#121212", primary="#5fafff", accent="#ffaf5f", warning="#ffaf00"
    ),
)
LIGHT = Theme(
    "facetui-light",
    primary="#005faf",
    accent="#af5f00",
    warning="#d78700",
    error="#d70000",
    success="#008700",
    foreground="#262626",
    background="#ffffff",
    surface="#eeeeee",
    panel="#dadada",
    dark=False,
    variables=_variables(
        "#005fd7", "#d0d0d0", "#9e9e9e", "#ffffff", primary="#005faf", accent="#af5f00", warning="#af5f00"
    ),
)


def named_colours(theme: Theme) -> TerminalTheme:
    """What red, green and the rest mean in the renderers' text."""
    paper, ink, red, green, yellow, blue = (
        Color.parse(str(getattr(theme, role))).rgb
        for role in ("background", "foreground", "error", "success", "accent", "primary")
    )
    return TerminalTheme(paper, ink, [paper, red, green, yellow, blue, red, blue, ink])
