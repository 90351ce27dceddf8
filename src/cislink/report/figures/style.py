"""The look that all figures share, and saving them as the same bytes each time."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from cislink.results.wording import MODEL_COLOURS

# Okabe and Ito's palette, which people with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
FORMATS = ("png", "svg", "pdf")
_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "cislink",
    "text.parse_math": False,  # Names may hold dollar signs.
}
_UNDATED = {"png": {"Software": None}, "svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}

# matplotlib's settings are global, and a run draws in several threads.
_DRAWING = threading.RLock()
# For predictors that are not models of cislink. None is a model's colour.
_OTHER_COLOURS = ("#666666", "#D55E00", "#000000", "#8C6D31", "#7B3294", "#BBBBBB")


@contextmanager
def styled() -> Iterator[None]:
    """Use cislink's look, and then give the caller's settings back. Every function that makes a figure has this."""
    with _DRAWING, mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        yield


def new_figure(width: float, height: float) -> Figure:
    """A figure of this size in inches, without pyplot's global state."""
    return Figure(figsize=(width, height), layout="constrained")


@styled()
def save_figure(figure: Figure, path: Path) -> None:
    """Save in the format that the path's ending names."""
    font = get_font(findfont(FontProperties()))
    letters = {letter for text in figure.findobj(Text) for letter in text.get_text() if not letter.isascii()}
    if not all(font.get_char_index(ord(letter)) for letter in letters):
        mpl.rcParams["svg.fonttype"] = "none"  # The viewer's fonts can draw what ours lacks.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(path, dpi=200, metadata=_UNDATED[path.suffix[1:].lower()])
    figure.set_layout_engine("none")  # It is laid out now; a further format need not pay for that again.


def predictor_colours(names: Iterable[str]) -> dict[str, str]:
    others = cycle(_OTHER_COLOURS)
    return {name: MODEL_COLOURS[name] if name in MODEL_COLOURS else next(others) for name in names}
