"""report.html: one page that works offline."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cislink.contacts.powerlaw import AVERAGE_HIC
from cislink.elements.element_set import ElementSet
from cislink.report.analysis_sections import analysis_sections
from cislink.report.choice import shown_model
from cislink.report.gene_search import GeneSearch, KeptLinks
from cislink.report.link_rows import LinkReader
from cislink.report.methods import methods_paragraph
from cislink.report.packing import ACTIVITY_STEPS, pack_record
from cislink.results import layout
from cislink.results.checks.findings import has_elements, judged, named_samples, sample_checks
from cislink.results.checks.measures import BINS_A_DECADE, LinkTally, contact_measures, sample_measures, width_histogram
from cislink.results.folder import Results
from cislink.results.sample import Sample
from cislink.results.wording import MODELS

LARGEST_PAGE = 25_000_000
_ROOM_FOR_TEXT, _ROOM_FOR_A_SAMPLE = 300_000, 1500
_MOST_AHEAD = 4
_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("unpack.js", "draw.js", "charts.js", "checks.js", "genome.js", "locus.js", "search.js", "start.js")


def write_report(results: Results, path: Path, threads: int = 1) -> None:
    run, sections = results.run, analysis_sections(results.folder)
    taken = sum(len(plot["data"]) for section in sections for plot in section["plots"])
    room = LARGEST_PAGE - taken - _ROOM_FOR_TEXT - _ROOM_FOR_A_SAMPLE * len(results.samples)
    with ThreadPoolExecutor(threads) as workers:
        loci = GeneSearch(results, room, workers, min(2 * threads - 1, _MOST_AHEAD))
        data, findings = _survey(results, loci)
    paragraph, references = methods_paragraph(run, [section["name"] for section in sections if section["failure"]])
    environment = Environment(
        loader=FileSystemLoader(_ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = environment.get_template("page.html").generate(
        run=run,
        models={model: MODELS[model] for model in results.models},
        first_model=shown_model(results),
        findings=findings,
        named_samples=named_samples,
        drawn=loci.index["samples"],
        left_out=results.samples[len(loci.index["samples"]) :],
        sections=sections,
        paragraph=paragraph,
        references=references,
        data=pack_record(data | {"loci": loci.index}),
        blocks=loci.blocks,
        style=(_ASSETS / "page.css").read_text(encoding="utf-8"),
        script="\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS),
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def _survey(results: Results, loci: GeneSearch) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The page's data and the failed checks. One pass over the links makes the charts and feeds `loci`."""
    run, reader = results.run, LinkReader(results)
    elements: dict[str, Any] = {}
    samples, measures = [], {}
    for name, record in run["samples"].items():
        sample, own_set, own_map = results.sample(name), record["elements"], record["weights"]
        if own_set not in elements and has_elements(run):
            elements[own_set] = {"width_counts": width_histogram(sample.cohort.landscape)}
        tallies = _read_links(reader, sample, loci)
        links = {model: tally.histograms() for model, tally in tallies.items()}
        samples.append({"name": name, "elements": own_set, "contacts": own_map, "links": links})
        if "checks" not in run:
            measures[name] = sample_measures(sample, tallies)
    if "checks" not in run:  # The first release did not record them.
        sets = dict.fromkeys(record["elements"] for record in run["samples"].values())
        run = judged(run, measures, (ElementSet(results.folder / layout.ELEMENT_SETS / name) for name in sets))
    for shown, checks in zip(samples, sample_checks(run).values()):
        shown["checks"] = [check.as_row() for check in checks]
    data = {
        "samples": samples,
        "elements": elements,
        "contacts": {name: contact_measures(contact_map) for name, contact_map in run["contacts"].items()},
        "models": {model: MODELS[model] for model in results.models},
        "gamma": run["models"].get("abc", AVERAGE_HIC._asdict())["gamma"],
        "bins_a_decade": BINS_A_DECADE,
        "activity_steps": ACTIVITY_STEPS,
    }
    return data, run["checks"]


def _read_links(reader: LinkReader, sample: Sample, loci: GeneSearch) -> dict[str, LinkTally]:
    tallies, kept = {}, {model: KeptLinks() for model in sample.thresholds}
    for model in sample.thresholds:
        tallies[model] = LinkTally(sample.cohort.landscape)
        for links in reader.pieces(sample.name, model, sample.cohort.landscape):
            tallies[model].add(links)
            if not loci.is_full:
                kept[model].add(links)
    if not loci.is_full:
        loci.add(sample, kept)
    return tallies
