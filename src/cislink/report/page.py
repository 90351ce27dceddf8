"""report.html: one page that works offline."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cislink.base.progress import warn
from cislink.contacts.powerlaw import AVERAGE_HIC
from cislink.report.analysis_folders import analysis_folders
from cislink.report.analysis_sections import analysis_sections
from cislink.report.checked_run import checked_run
from cislink.report.choice import shown_model
from cislink.report.gene_search import GeneSearch
from cislink.report.methods import analysis_methods, methods_paragraph
from cislink.report.packing import pack_record
from cislink.report.references import cited_in
from cislink.report.tf_ranks import TfRanks
from cislink.results.checks.findings import has_elements, named_samples, sample_checks
from cislink.results.checks.measures import BINS_A_DECADE, contact_measures, width_histogram
from cislink.results.folder import FinishedRun
from cislink.results.wording import MODEL_COLOURS, MODELS

LARGEST_PAGE = 25_000_000
_ROOM_FOR_TEXT, _ROOM_FOR_A_SAMPLE = 300_000, 1500
_MOST_AHEAD = 4
_ASSETS = Path(__file__).with_name("assets")
# They are joined into one script, in this order.
_SCRIPTS = (
    *("unpack", "draw", "words", "address", "save", "table", "print"),
    *("charts", "check_chart", "checks", "analyses"),
    *("query", "genome", "strength", "lane", "gene_track", "locus_key", "locus", "link_table", "tf_table", "gene_view"),
    "start",
)


def write_report(results: FinishedRun, path: Path, threads: int = 1) -> None:
    run, (folders, foreign) = results.run, analysis_folders(results)
    for name in foreign:
        warn(f"The report leaves out {name}, which was not made from these results. Remove it and analyse again.")
    sections = analysis_sections(folders)
    taken = sum(section.size for section in sections) + _ROOM_FOR_TEXT + _ROOM_FOR_A_SAMPLE * len(results.samples)
    with ThreadPoolExecutor(threads) as workers:
        loci = GeneSearch(results, LARGEST_PAGE - taken, TfRanks(results, workers, min(2 * threads - 1, _MOST_AHEAD)))
        data, findings = _survey(results, loci)
    paragraph, further = methods_paragraph(run), analysis_methods(run, folders)
    environment = Environment(
        loader=FileSystemLoader(_ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = environment.get_template("page.html").generate(
        run=run,
        models=data["models"],
        drawn_models=loci.models,
        first_model=shown_model(results),
        findings=findings,
        named_samples=named_samples,
        drawn=loci.samples,
        left_out=results.samples[len(loci.samples) :],
        sections=sections,
        foreign=foreign,
        paragraph=paragraph,
        analysis_methods=further,
        references=cited_in(" ".join([paragraph, *further])),
        data=pack_record(data | {"loci": loci.index}),
        blocks=loci.blocks,
        style=(_ASSETS / "page.css").read_text(encoding="utf-8"),
        script="\n".join((_ASSETS / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS),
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
            loci.add(sample)
        rows = [check.as_row() for check in checks]
        samples.append(
            {"name": name, "elements": own_set, "contacts": own_map, "links": histograms[name], "checks": rows}
        )
    data = {
        "samples": samples,
        "elements": elements,
        "contacts": {name: contact_measures(contact_map) for name, contact_map in run["contacts"].items()},
        "models": {model: {"name": MODELS[model], "colour": MODEL_COLOURS[model]} for model in results.models},
        "gamma": run["models"].get("abc", AVERAGE_HIC._asdict())["gamma"],
        "bins_a_decade": BINS_A_DECADE,
    }
    return data, run["checks"]
