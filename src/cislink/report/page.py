"""report.html: one page that works offline."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cislink.contacts.powerlaw import AVERAGE_HIC
from cislink.report.analysis_sections import analysis_sections
from cislink.report.checks import checked_run
from cislink.report.choice import shown_model
from cislink.report.gene_search import GeneSearch, KeptLinks
from cislink.report.link_rows import link_rows
from cislink.report.methods import methods_paragraph
from cislink.report.packing import ACTIVITY_STEPS, pack_record
from cislink.results.checks.findings import has_elements, named_samples, sample_checks
from cislink.results.checks.measures import BINS_A_DECADE, contact_measures, width_histogram
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample
from cislink.results.wording import MODELS

LARGEST_PAGE = 25_000_000
_ROOM_FOR_TEXT, _ROOM_FOR_A_SAMPLE = 300_000, 1500
_MOST_AHEAD = 4
_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("unpack.js", "draw.js", "charts.js", "checks.js", "genome.js", "locus.js", "search.js", "start.js")


def write_report(results: FinishedRun, path: Path, threads: int = 1) -> None:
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


def _survey(results: FinishedRun, loci: GeneSearch) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The page's data and the failed checks. Samples are handed to `loci` until it is full."""
    run, histograms = checked_run(results)
    elements: dict[str, Any] = {}
    samples = []
    for name, checks in sample_checks(run).items():
        sample, record = results.sample(name), results.record(name)
        own_set, own_map = record["elements"], record["weights"]
        if own_set not in elements and has_elements(run):
            elements[own_set] = {"width_counts": width_histogram(sample.cohort.landscape)}
        if not loci.is_full:
            loci.add(sample, {model: _kept_links(results, sample, model) for model in sample.thresholds})
        rows = [check.as_row() for check in checks]
        samples.append(
            {"name": name, "elements": own_set, "contacts": own_map, "links": histograms[name], "checks": rows}
        )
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


def _kept_links(results: FinishedRun, sample: Sample, model: str) -> KeptLinks:
    kept = KeptLinks()
    for links in link_rows(results, sample, model):
        kept.add(links)
    return kept
