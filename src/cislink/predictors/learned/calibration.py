"""Where a learned model's threshold is not known to hold."""

from dataclasses import asdict

from cislink.links.thresholds import is_human
from cislink.predictors.learned.genes import has_promoters
from cislink.predictors.learned.model import BASE_SETTINGS, LearnedModel
from cislink.predictors.link_model import Offer
from cislink.results.sample import Sample


def unlike_training(sample: Sample, model: LearnedModel, offer: Offer) -> str | None:
    """The first thing that sets the sample apart from the data on which the model was measured."""
    setting = model.other_setting(asdict(sample.cohort.models[model.base]))
    uses_map, trained_on = offer.contact != "distance", model.training.contact
    differences = {
        "elements that leave out the promoters": model.format_version > 1 and not has_promoters(sample),
        f"this {BASE_SETTINGS.get(setting or '')}": setting is not None,
        "contacts from a map": uses_map and trained_on == "distance",
        "contact from distance": not uses_map and trained_on in ("map", "average"),
    }
    if offer.choice is None:
        differences = {
            "a genome other than human hg19 or hg38": not is_human(
                sample.cohort.element_set.assembly.name, sample.genes
            ),
            "H3K27ac alone": list(offer.assays) == ["h3k27ac"],
            **differences,
        }
    return next((difference for difference, applies in differences.items() if applies), None)
