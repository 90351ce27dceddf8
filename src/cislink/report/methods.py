"""The methods, from what the run's stages and analyses recorded."""

from collections.abc import Iterator, Sequence

from cislink.analysis.registry import ANALYSES
from cislink.base.errors import examples
from cislink.contacts.usage import Use, use_on
from cislink.links.models import LEARNED, preferred_model
from cislink.report.analysis_folders import AnalysisFolder
from cislink.report.element_methods import Record, element_sentences, for_samples
from cislink.results import file_names
from cislink.results.checks.findings import has_elements
from cislink.results.wording import MODELS, length, listed
from cislink.tfs.mode import matrix_mode

_TRAINED = {
    "learned": "cislink's learned score, which weights each element's share of activity x contact by a logistic "
    "regression trained on K562 CRISPR screens (compiled by Gschwind et al. 2023)",
    "re2g": "ENCODE-rE2G (Gschwind et al. 2023)",
    "sce2g": "scE2G (Sheth, Qiu et al. 2024)",
}
_ORIGINS = {
    "calibrated": "calibrated for such data",
    "published": "the published value",
    "nearest": "the closest available value, not calibrated for such data",
    "trained": "set in training",
    "user": "our choice",
}


def methods_paragraph(run: Record) -> str:
    """The paragraph on the run itself."""
    settings, genes = run["settings"], ""
    if settings["annotation"]:
        genes = f", using the genes of {settings['annotation']}"
    elif settings["genome"]:
        genes = ", using ABC's reference genes"
    assembly = f" ({settings['genome']})" if settings["genome"] else ""
    sentences = [
        f"Data were analysed with cislink {run['versions']['cislink']}{genes}{assembly}.",
        *element_sentences(run),
        *_contacts(run),
        *_scores(run),
        *_tfs(run),
    ]
    return " ".join(sentences)


def analysis_methods(run: Record, folders: Sequence[AnalysisFolder]) -> list[str]:
    """A paragraph for each analysis that left results. One that recorded none gets its usual sentence."""
    methods = []
    for folder in (folder for folder in folders if file_names.FAILURE not in folder.files):
        if folder.record.get("method"):
            methods.append(folder.record["method"])
        elif analysis := ANALYSES.get(folder.kind):
            inputs = [*folder.record.get("inputs", {}).values(), run["settings"].get(analysis.switch)]
            methods.append(analysis.method.format(inputs[0] if inputs[0] else "a file of our own"))
    return list(dict.fromkeys(methods))


def _contacts(run: Record) -> Iterator[str]:
    if not run["models"]:
        return
    laws = {"abc": "a power law of distance with exponent {gamma:.3g} (ABC)", "gabc": "inverse distance (gABC)"}
    from_distance = listed(laws[name].format(**model) for name, model in run["models"].items())
    # A sheet can give each sample its own map, whose name is not recorded.
    name = f" ({run['settings']['contacts']})" if run["settings"]["contacts"] and not run["settings"]["input"] else ""

    def source(sample: Record) -> str:
        found = run["contacts"].get(sample["weights"])
        if not _uses(found):
            return f"contact was estimated as {from_distance}"
        kind = "averaged Hi-C" if found["average"] else "Hi-C"
        bins = length(found["resolution"])
        return f"contact came from {kind}{name} in bins of {bins} and, where that had no data, from {from_distance}"

    def adjustment(sample: Record) -> str:
        if _uses(run["contacts"].get(sample["weights"])) <= {Use.AS_IT_IS}:
            return ""
        return "where the map was coarse, sparse or flat, contact from distance was scaled by observed over expected"

    yield from for_samples(run, source)
    yield from for_samples(run, adjustment)


def _uses(contact_map: Record | None) -> set[Use | None]:
    """The ways in which a map's chromosomes were used; none if the map was of no use."""
    chromosomes = contact_map["chromosomes"].values() if contact_map else ()
    return set(map(use_on, chromosomes)) - {None, Use.TOO_COARSE}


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
    has_links = any((run["models"], settings["links"]))
    # Results of format 1 did not record the mode.
    mode = run["tfs"]["mode"] if "tfs" in run else matrix_mode(settings["tf_mode"], has_elements(run), has_links)
    if mode == "promoter":
        regions = f"the {window}"
    elif mode == "window":
        weights = "activity and distance" if settings["tf_decay"] else "activity"
        regions = f"the elements in the {window}, weighted by {weights}"
    else:
        source = settings["links"] if settings["links"] else MODELS[preferred_model(run["models"])]
        regions = f"its promoter and its linked elements ({source}), weighted by activity"
    yield (
        f"Affinities of the motifs in {settings['motifs']} were computed with TRAP (Roider et al. 2007) and, as in "
        f"STARE (Hecker et al. 2023), summed for each gene over {regions}."
    )
