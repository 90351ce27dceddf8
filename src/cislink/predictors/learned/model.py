"""What a model file holds."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from cislink.base.errors import InputError, examples
from cislink.predictors.learned.curve import Curve, ModelPart

UBIQUITOUS = "ubiquitous"
OF_PAIRS = ("score", "distance")
OF_PROMOTERS = ("competing_promoters", "promoter_activity")
FEATURES = (*OF_PAIRS, "surrounding_activity", *OF_PROMOTERS, "housekeeping")
_FEATURES_OF_FORMAT_1 = (
    *(*OF_PAIRS, "plain_score", "contact", "activity", "nearby_activity"),
    *(*OF_PROMOTERS, "nearby_promoters", UBIQUITOUS),
)
# The settings of a base model that change what a feature means, with their options.
BASE_SETTINGS = {
    "window": "--gabc-window",
    "enhancer_window": "--enhancer-window",
    "all_tss": "--all-tss",
    "adapted": "--adapted",
    "reach": "--abc-window",
}


class Training(ModelPart):
    """Where a model came from. Accuracy is that on held-out chromosomes; precision and recall are at the threshold."""

    cislink: str
    labels: str
    sample: str
    contact: str | None = None
    pairs: int
    positives: int
    average_precision: float
    precision: float | None = None
    recall: float | None = None
    penalties: tuple[float, float] | None = None
    genes: list[str]


class LearnedModel(ModelPart):
    """A pair's score is the logistic function of the intercept plus what each feature adds.

    In format 2, the feature `score` is the plain share of activity x contact. In format 1 it is the base model's
    score, and the elements of one site share the result.
    """

    format_version: Literal[1, 2] = 2
    base: Literal["gabc", "abc"]
    base_settings: dict[str, bool | int]
    assays: list[str]
    threshold: float = Field(ge=0, le=1)
    intercept: float
    features: dict[str, Curve]
    training: Training

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        known = _FEATURES_OF_FORMAT_1 if self.format_version == 1 else FEATURES
        unknown = (self.features.keys() - known) | (self.base_settings.keys() - BASE_SETTINGS)
        if unknown:
            raise ValueError(f"there is no feature or setting {examples(sorted(unknown))}")
        lines = [name for name, curve in self.features.items() if len(curve.values) == 2]
        if self.format_version > 1 and set(OF_PAIRS) - set(lines):
            raise ValueError(f"{' and '.join(OF_PAIRS)} need two points each")
        return self

    def other_setting(self, used: Mapping[str, Any]) -> str | None:
        """The first of the base model's settings that is not as in training."""
        return next((name for name, value in self.base_settings.items() if used.get(name) != value), None)

    def require_inputs(
        self, models: Mapping[str, Mapping[str, Any]], assays: Sequence[str], has_ubiquitous_genes: bool = True
    ) -> None:
        """Stop if a run lacks a feature, or would compute it differently. Ready-made activity has no assays."""
        if self.base not in models:
            raise InputError(f"the learned model builds on {self.base}. Add that to --models.")
        if name := self.other_setting(models[self.base]):
            raise InputError(
                f"the learned model was trained with {BASE_SETTINGS[name]} {self.base_settings[name]}, but this run "
                f"has {models[self.base].get(name)}. Use the same setting, or train a model with this one."
            )
        if assays and (lacking := _signals(self.assays) - _signals(assays)):
            raise InputError(
                f"the learned model's activity includes {' and '.join(sorted(lacking))}, which a sample lacks. "
                "Give those reads, or train a model without them."
            )
        if UBIQUITOUS in self.features and not has_ubiquitous_genes:
            raise InputError(
                "the learned model needs to know the ubiquitously expressed genes. "
                "Give --ubiquitous-genes, or train the model again."
            )


def _signals(assays: Sequence[str]) -> set[str]:
    """DNase and ATAC rank elements alike, and stand in for each other."""
    return {"H3K27ac" if assay == "h3k27ac" else "accessibility" for assay in assays}
