"""The run record, pipeline_info/run.json. It holds no time and no path, so equal runs give equal bytes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from cislink.base.errors import InputError
from cislink.contacts.usage import describe_use, merged_facts
from cislink.elements.element_set import ElementSet
from cislink.results.checks.findings import finding_as_text, judged
from cislink.results.layout import FORMAT_VERSION
from cislink.version import __version__

_LIBRARIES = ("numba", "numpy", "polars", "pyarrow", "pysam", "scipy")
_SAMPLES_IN_SUMMARY = 10


def run_record(
    planned: Mapping[str, Any], sets: Mapping[str, ElementSet], facts: Mapping[str, list[Any]], notes: Sequence[str]
) -> dict[str, Any]:
    """Join what the plan decided with the facts that the weights, links and checksum tasks found."""
    scored = {name: found for batch in facts["links"] for name, found in batch.items()}
    skipped = {name: reason for element_set in sets.values() for name, reason in element_set.skipped.items()}
    samples = {
        name: sample | {"facts": sets[sample["elements"]].facts[name], "models": scored[name]["models"]}
        for name, sample in planned["samples"].items()
        if name not in skipped
    }
    if not samples:
        raise InputError(
            "no sample is left. " + " ".join(f"{name}: {reason}." for name, reason in list(skipped.items())[:3])
        )
    shards = defaultdict(list)
    for shard in facts["weights"]:
        shards[shard["name"]].append(shard["map"])
    maps = {name: merged for name, own in shards.items() if (merged := merged_facts(own))}
    warnings = [
        *planned["warnings"],
        *notes,
        *(sentence for contact_map in maps.values() for sentence in describe_use(contact_map)),
        *(f"{name} was skipped: {why}." for name, why in skipped.items()),
    ]
    record = {
        "format_version": FORMAT_VERSION,
        "versions": {"cislink": __version__}
        | ({name: version(name) for name in _LIBRARIES} if planned["native"] else {}),
        "settings": planned["settings"],
        "inputs": [file for files in facts["checksums"] for file in files],
        "models": planned["models"],
        "samples": samples,
        "skipped": skipped,
        "contacts": maps,
        "warnings": list(dict.fromkeys(warnings)),
    }
    if not planned["native"]:
        return record
    return judged(record, {name: scored[name]["measures"] for name in samples}, sets.values())


def closing_summary(record: Mapping[str, Any]) -> str:
    """The counts come first, so that what needs attention is the last thing on the screen."""
    lines = []
    for name, sample in list(record["samples"].items())[:_SAMPLES_IN_SUMMARY]:
        counts = (f"{facts['links']:,} {model} links" for model, facts in sample["models"].items())
        lines.append(f"{name}: {', '.join(counts) or 'gene-TF matrix'}")
    if len(record["samples"]) > _SAMPLES_IN_SUMMARY:
        lines.append(f"... and {len(record['samples']) - _SAMPLES_IN_SUMMARY:,} more samples")
    lines += [finding_as_text(finding) for finding in record.get("checks", ())]
    lines += [f"Warning: {warning}" for warning in record["warnings"]]
    return "".join(line + "\n" for line in lines)
