"""The name and colour of each predictor in a benchmark's figure."""

from collections.abc import Iterable
from itertools import cycle

from cislink.results.wording import MODEL_COLOURS, MODELS

# For predictors that are not models of cislink. None is a model's colour.
_OTHER_COLOURS = ("#666666", "#D55E00", "#000000", "#8C6D31", "#7B3294", "#BBBBBB")


def predictor_colours(names: Iterable[str]) -> dict[str, str]:
    others = cycle(_OTHER_COLOURS)
    return {name: MODEL_COLOURS[name] if name in MODEL_COLOURS else next(others) for name in names}


def predictor_label(name: str) -> str:
    return MODELS.get(name, name)
