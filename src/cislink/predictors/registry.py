"""The trained models, by their names in --models. Planning reads this, so it imports nothing heavy."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cislink.predictors.link_model import TrainedModel


class Registered(NamedTuple):
    """A model's class, the models that it builds on, and the setting that names its variant or file.

    Its threshold is the setting `<name>_threshold`.
    """

    place: str
    bases: tuple[str, ...]
    choice: str

    def load(self) -> "type[TrainedModel]":
        return resolve_name(self.place)


TRAINED = {
    "learned": Registered("cislink.predictors.learned.scorer:Learned", ("gabc",), "learned_model"),
    "re2g": Registered("cislink.predictors.e2g:E2g", ("abc",), "e2g_model"),
    "sce2g": Registered("cislink.predictors.e2g:E2g", ("abc",), "e2g_model"),
}
