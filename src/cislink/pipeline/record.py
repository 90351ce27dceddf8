"""The run record, pipeline_info/run.json. It holds no time and no path, so equal runs give equal bytes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cislink.contacts.usage import describe_use, merged_facts
from cislink.files.store import load_json
from cislink.pipeline.plan import Plan
from cislink.pipeline.samples import PlannedSample
from cislink.pipeline.settings import EXECUTION, FIELDS, FILE_SETTINGS, Settings
from cislink.version import __version__

OUTLINE = "outline.json"
_LIBRARIES = ("numba", "numpy", "polars", "pyarrow", "pysam", "scipy")
_SAMPLES_IN_SUMMARY = 10


@dataclass(frozen=True)
class Outline:
    """What a run set out to write: each sample's folder, element set and weights, and the stages that each needs."""

    settings: dict[str, Any]
    samples: dict[str, dict[str, Any]]
    stages: list[str]
    correlated: list[str]
    tf_mode: str | None


def outline_of(settings: Settings, plan: Plan, planned: Sequence[PlannedSample]) -> Outline:
    samples: dict[str, dict[str, Any]] = {}
    for batch in plan.batches:
        weights = batch.weights if batch.weights else batch.elements
        for name, folder in zip(batch.samples, batch.folders):
            samples[name] = {"folder": folder, "elements": batch.elements, "weights": weights}
    for sample in planned:
        if sample.design:
            samples[sample.name]["design"] = sample.design
    wanted = {
        "links": True,
        "matrices": settings.motifs,
        "export_abc": plan.abc_exports,
        "export_stare": plan.stare_exports,
    }
    stages = [stage for stage, asked in wanted.items() if asked]
    decided = {"models": plan.models, "link_tables": plan.link_tables, "gene_tf": plan.gene_tf}
    return Outline(_recorded_settings(settings) | decided, samples, stages, plan.correlated, settings.matrix_mode)


def _recorded_settings(settings: Settings) -> dict[str, Any]:
    """The settings that decide the results. Files go by name and checksum, so that sites can compare records."""
    recorded = {
        name: value
        for name, value in asdict(settings).items()
        if FIELDS[name].metadata["group"] != EXECUTION and FIELDS[name].metadata["kind"] != "folder"
    }
    return recorded | {name: Path(recorded[name].partition("?")[0]).name for name in FILE_SETTINGS if recorded[name]}


def versions(settings: Mapping[str, Any]) -> dict[str, str]:
    extras = ["macs3"] if settings["peak_caller"] == "macs3" else []
    return {"cislink": __version__} | {name: version(name) for name in (*_LIBRARIES, *extras)}


def inputs_in(notes: Iterable[Path]) -> list[dict[str, Any]]:
    files = {(file["name"], file["sha256"]): file for path in notes for file in load_json(path)["inputs"]}
    return [files[key] for key in sorted(files)]


def maps_in(weights: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """What was done with each cohort's contact map, from the facts of its shards."""
    shards = defaultdict(list)
    for shard in sorted(weights, key=lambda shard: (shard["cohort"], shard["first_gene"])):
        shards[shard["cohort"]].append(shard["map"])
    return {name: merged for name, own in shards.items() if (merged := merged_facts(own))}


def warnings_in(notes: Iterable[Path], maps: Mapping[str, Any], skipped: Mapping[str, str]) -> list[str]:
    warnings = [
        *sorted(warning for path in notes for warning in load_json(path)["warnings"]),
        *(sentence for contact_map in maps.values() for sentence in describe_use(contact_map)),
        *(f"{name} was skipped: {why}." for name, why in skipped.items()),
    ]
    return list(dict.fromkeys(warnings))


def closing_summary(links: Mapping[str, Mapping[str, int]], findings: Sequence[str], warnings: Sequence[str]) -> str:
    """`links` counts each sample's by model. They come first, so that what needs attention is last on the screen."""
    lines = []
    for name, counts in list(links.items())[:_SAMPLES_IN_SUMMARY]:
        made = ", ".join(f"{n:,} {model} links" for model, n in counts.items()) if counts else "gene-TF matrix"
        lines.append(f"{name}: {made}")
    if len(links) > _SAMPLES_IN_SUMMARY:
        lines.append(f"... and {len(links) - _SAMPLES_IN_SUMMARY:,} more samples")
    return "".join(line + "\n" for line in (*lines, *findings, *(f"Warning: {warning}" for warning in warnings)))
