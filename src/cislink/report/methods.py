"""A methods paragraph that follows from the run record."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from cislink.analysis.registry import ANALYSES
from cislink.base.errors import examples
from cislink.links.models import LEARNED, preferred_model
from cislink.results.checks.findings import has_elements
from cislink.results.wording import ASSAYS, MODELS, length, listed

Record = Mapping[str, Any]
_REFERENCES = {
    "Fulco et al. 2019": "Fulco CP et al. (2019). Activity-by-contact model of enhancer–promoter regulation from "
    "thousands of CRISPR perturbations. Nature Genetics 51, 1664–1669.",
    "Gschwind et al. 2023": "Gschwind AR et al. (2023). An encyclopedia of enhancer-gene regulatory interactions in "
    "the human genome. bioRxiv, doi 10.1101/2023.11.09.563812.",
    "Hecker et al. 2023": "Hecker D et al. (2023). The adapted Activity-By-Contact model for enhancer–gene assignment "
    "and its application to single-cell data. Bioinformatics 39, btad062.",
    "Nasser et al. 2021": "Nasser J et al. (2021). Genome-wide enhancer maps link risk variants to disease genes. "
    "Nature 593, 238–243.",
    "Roider et al. 2007": "Roider HG et al. (2007). Predicting transcription factor affinities to DNA from a "
    "biophysical model. Bioinformatics 23, 134–141.",
    "Sheth, Qiu et al. 2024": "Sheth MU, Qiu WL et al. (2024). Mapping enhancer-gene regulatory interactions from "
    "single-cell data. bioRxiv, doi 10.1101/2024.11.23.624931.",
    "Zhang et al. 2008": "Zhang Y et al. (2008). Model-based analysis of ChIP-Seq (MACS). Genome Biology 9, R137.",
}
_TRAINED = {
    "learned": "cislink's learned score, which weights each element's share of activity x contact by a logistic "
    "regression trained on K562 CRISPR screens (compiled by Gschwind et al. 2023)",
    "re2g": "ENCODE-rE2G (Gschwind et al. 2023)",
    "sce2g": "scE2G (Sheth, Qiu et al. 2024)",
}
_ORIGINS = {
    "calibrated": "calibrated for such data",
    "published": "the published value",
    "nearest": "the nearest value, not calibrated for such data",
    "trained": "set in training",
    "user": "our choice",
}


def methods_paragraph(run: Record, failed: Collection[str] = ()) -> tuple[str, list[str]]:
    """The paragraph, and the references that it cites. `failed` names the analyses to leave out."""
    settings = run["settings"]
    genes = f"the genes of {settings['annotation']}" if settings["annotation"] else "ABC's reference genes"
    assembly = f" ({settings['genome']})" if settings["genome"] else ""
    analyses = [each for name, each in ANALYSES.items() if settings.get(each.switch) and name not in failed]
    sentences = [
        f"Data were analysed with cislink {run['versions']['cislink']}, using {genes}{assembly}.",
        *_elements(run),
        *_contacts(run),
        *_scores(run),
        *_tfs(run),
        *(each.method.format(settings[each.switch]) for each in analyses),
    ]
    text = " ".join(sentences)
    return text, [reference for citation, reference in _REFERENCES.items() if citation in text]


def _elements(run: Record) -> Iterator[str]:
    settings, facts = run["settings"], [sample["facts"] for sample in run["samples"].values()]
    if groups := [own["cells"] for own in facts if "cells" in own]:
        yield f"{sum(groups):,} cells were pooled into {len(groups):,} group{'s' if len(groups) > 1 else ''}."
    if settings["regions"]:
        yield f"Candidate elements and their activity were taken from {settings['regions']}."
        if settings.get("merge_overlaps"):
            yield "Any regions that overlapped were merged."
    from_reads = [own for own in facts if "reads" in own]
    if (settings["matrix"] or settings["input"]) and len(from_reads) < len(facts):
        matrix = settings["matrix"] or "the cell matrix"
        yield f"The peaks of {matrix} served as candidate elements, with activity from each group's counts."
    if from_reads:
        yield from _elements_from_reads(run, from_reads)
    if settings["blocklist"]:
        yield f"Elements that overlap {settings['blocklist']} were removed."


def _elements_from_reads(run: Record, facts: list[Record]) -> Iterator[str]:
    settings = run["settings"]
    if settings["peaks"]:
        yield f"Peaks were taken from {settings['peaks']}."
    else:
        yield (
            "Unless supplied with a sample, peaks were called by the method of MACS3 (Zhang et al. 2008) as "
            f"computed by cislink (p < {settings['macs_p_value']:g}, shift -75 bp, extension 150 bp)."
        )
    included = f"the regions of {settings['include_list']}" if settings["include_list"] else "gene promoters"
    yield (
        f"Up to {settings['top_peaks']:,} of the strongest peaks, resized to 500 bp around their summits and merged "
        f"with {included}, served as candidate elements."
    )
    signals = (
        ("the geometric mean of " if len(own["reads"]) > 1 else "")
        + listed(ASSAYS[assay] for assay in sorted(own["reads"]))
        for own in facts
    )
    ways = [own["normalisation"] for own in facts if own["normalisation"] != "none"]
    reference = settings["qnorm_reference"] or "ABC's K562 reference"
    normalised = f"normalised to {reference} by {listed(ways, 'or')}" if ways else "without quantile normalisation"
    yield f"Activity was {listed(signals, 'or')} signal, {normalised}."


def _contacts(run: Record) -> Iterator[str]:
    laws = {"abc": "a power law of distance with exponent {gamma:.3g} (ABC)", "gabc": "inverse distance (gABC)"}
    if not run["models"]:
        return
    from_distance = listed(laws[name].format(**model) for name, model in run["models"].items())
    if not run["contacts"]:
        yield f"Contact was estimated as {from_distance}."
        return
    maps = run["contacts"].values()
    kind = listed(("averaged Hi-C" if found["average"] else "Hi-C" for found in maps), "or")
    source = f" ({run['settings']['contacts']})" if run["settings"]["contacts"] else ""
    bins = listed((length(found["resolution"]) for found in maps), "or")
    yield f"Contact came from {kind}{source} in bins of {bins} and, where that had no data, from {from_distance}."
    if run["settings"].get("shrink_contacts"):
        yield "Where the map was coarse or had few reads, contacts were shrunk toward those expected from distance."


def _scores(run: Record) -> Iterator[str]:
    if abc := run["models"].get("abc"):
        own = "always" if abc["self_promoters"] else "never"
        yield (
            f"Elements within {length(abc['reach'])} of a gene's TSS were scored with the activity-by-contact model "
            f"(ABC; Fulco et al. 2019; Nasser et al. 2021), keeping {_kept(run, 'abc')}; a gene was {own} linked to "
            "its own promoter, and never to another's."
        )
    if gabc := run["models"].get("gabc"):
        tss = "all annotated TSSs" if gabc["all_tss"] else "the 5' TSS"
        yield (
            f"The generalised ABC score (gABC; Hecker et al. 2023) was computed in windows of {length(gabc['window'])} "
            f"with {tss} and {'adapted' if gabc['adapted'] else 'unadapted'} activity, keeping {_kept(run, 'gabc')}."
        )
    yield from _trained(run)
    if run["models"] and run["settings"]["only_expressed_genes"]:
        yield "Only the links of expressed genes were kept."
    if run["settings"]["gene_list"]:
        yield f"Results were restricted to the genes in {run['settings']['gene_list']}."


def _trained(run: Record) -> Iterator[str]:
    records = [sample["models"] for sample in run["samples"].values()]
    for model in (name for name in _TRAINED if name in records[0]):
        if model == LEARNED and run["settings"]["learned_model"]:
            yield f"The trained model {run['settings']['learned_model']} was applied, keeping {_kept(run, model)}."
        else:
            variants = listed((record[model]["variant"] for record in records), "or")
            yield f"Pairs were scored with {_TRAINED[model]}, in the variant {variants}, keeping {_kept(run, model)}."
        if model == LEARNED and not run["settings"]["learned_model"]:
            yield "Genes with a closed promoter, or known not to be expressed, got no learned link."


def _accuracy(facts: Record) -> str:
    figures = [f"{name} {facts[name]:.0%}" for name in ("precision", "recall") if name in facts]
    return f"; {listed(figures)} in {facts['measured_on']}" if figures else ""


def _kept(run: Record, model: str) -> str:
    samples: dict[str, list[str]] = {}
    for name, sample in run["samples"].items():
        facts = sample["models"][model]
        origin = _ORIGINS[facts["threshold_origin"]] + _accuracy(facts)
        samples.setdefault(f"{facts['threshold']:.3g} ({origin})", []).append(name)
    values = samples if len(samples) == 1 else [f"{value} for {examples(names)}" for value, names in samples.items()]
    return f"pairs above a threshold of {listed(values)}"


def _tfs(run: Record) -> Iterator[str]:
    settings = run["settings"]
    if not settings["motifs"]:
        return
    window = f"{length(settings['tf_window'])} around its 5' TSS"
    if not has_elements(run):
        regions = f"the {window}"
    elif settings["tf_mode"] == "window" or not (run["models"] or settings["links"]):
        weights = "activity and distance" if settings["tf_decay"] else "activity"
        regions = f"the elements in the {window}, weighted by {weights}"
    else:
        source = settings["links"] or MODELS[preferred_model(run["models"])]
        regions = f"its promoter and its linked elements ({source}), weighted by activity"
    yield (
        f"Affinities of the motifs in {settings['motifs']} were computed with TRAP (Roider et al. 2007) and, as in "
        f"STARE (Hecker et al. 2023), summed for each gene over {regions}."
    )
