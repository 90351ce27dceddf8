"""ABC's values of its own pairs, as its tables print them."""

import numpy as np

from cislink.base.errors import InputError
from cislink.links.models import Abc, Model
from cislink.links.scores import Links
from cislink.predictors.features.from_reads import DECIMALS


class AbcValues:
    def __init__(self, base: Model) -> None:
        if not isinstance(base, Abc):
            raise InputError(f"a model with ABC's values as features must build on abc, not on {base.name}.")

    def abc_distance(self, pairs: Links) -> np.ndarray:
        return pairs.distance

    def abc_contact(self, pairs: Links) -> np.ndarray:
        return pairs.contact.round(DECIMALS)

    def abc_score(self, pairs: Links) -> np.ndarray:
        """1 for a gene's own promoter."""
        return np.where(pairs.self_promoter, 1, pairs.score.round(DECIMALS))
