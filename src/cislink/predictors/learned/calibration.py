"""Where a learned model's threshold is not known to hold."""

from dataclasses import asdict

from cislink.links.extent import covered_length
from cislink.links.thresholds import is_human
from cislink.predictors.learned.genes import has_promoters
from cislink.predictors.learned.model import BASE_SETTINGS, LearnedModel
from cislink.predictors.link_model import Offer
from cislink.results.sample import Sample

# With fewer active elements in a megabase, the shipped models recall 60% or less in K562.
_LEAST_DENSITY = 40


def unlike_training(sample: Sample, model: LearnedModel, offer: Offer) -> str | None:
    """The first thing that sets the sample apart from the data on which the model was measured."""
    differences = {"elements that leave out the promoters": model.format_version > 1 and not has_promoters(sample)}
    if setting := model.other_setting(asdict(sample.cohort.models[model.base])):
        differences[f"this {BASE_SETTINGS[setting]}"] = True
    if offer.choice is None:
        element_set, active = sample.cohort.element_set, sample.cohort.landscape.starts[sample.activity > 0]
        differences |= {
            "a genome other than human hg19 or hg38": not is_human(element_set.assembly.name, element_set.genes),
            "H3K27ac alone": list(offer.assays) == ["h3k27ac"],
            "so few active elements": len(active) < _LEAST_DENSITY * covered_length(active) / 1e6,
        }
    elif model.training.contact:
        uses_map, had_map = (contact != "distance" for contact in (offer.contact, model.training.contact))
        differences["contacts from a map" if uses_map else "contact from distance"] = uses_map != had_map
    return next((difference for difference, applies in differences.items() if applies), None)
