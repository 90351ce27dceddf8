"""The trained models, by their names in --models. Planning reads this, so it imports nothing heavy."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cislink.predictors.link_model import TrainedModel


class Registered(NamedTuple):
    """A model's class, the models that it builds on, and the settings that name its variant and its threshold."""

    place: str
    bases: tuple[str, ...]
    choice: str
    threshold: str

    def load(self) -> "type[TrainedModel]":
        return resolve_name(self.place)


_E2G = Registered("cislink.predictors.e2g:E2g", ("abc",), "e2g_model", "e2g_threshold")
TRAINED = {
    "learned": Registered("cislink.predictors.learned.scorer:Learned", ("gabc",), "learned_model", "learned_threshold"),
    "re2g": _E2G,
    "sce2g": _E2G,
}
