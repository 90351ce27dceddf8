"""The one list of failed checks that the terminal, the run record and the report show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cislink.base.errors import examples
from cislink.elements.element_set import ElementSet
from cislink.results.checks.likeness import likeness
from cislink.results.checks.measures import contact_measures
from cislink.results.checks.rules import Check, Gravity
from cislink.results.checks.scoring import scoring_checks
from cislink.results.checks.signal import signal_checks

Record = Mapping[str, Any]
_SAMPLES_NAMED = 4


def judged(run: Record, measures: Mapping[str, Record], sets: Iterable[ElementSet]) -> dict[str, Any]:
    """The run record with each sample's `measures`, and with the list `checks`."""
    alike = likeness(sets)
    samples = {
        name: sample | {"measures": {**measures[name], "likeness": alike.get(name)}}
        for name, sample in run["samples"].items()
    }
    measured = {**run, "samples": samples}
    return measured | {"checks": findings(sample_checks(measured))}


def sample_checks(run: Record) -> dict[str, list[Check]]:
    """Every check of every sample, whether it failed or not."""
    if not has_elements(run):
        return {name: [] for name in run["samples"]}
    checks = signal_checks(run["samples"])
    maps = {name: contact_measures(contact_map) for name, contact_map in run["contacts"].items()}
    for name, sample in run["samples"].items():
        checks[name] += scoring_checks(sample, maps.get(sample["weights"]))
    return checks


def has_elements(run: Record) -> bool:
    """False in promoter mode, where windows around the TSSs stand in for them."""
    return any(run["settings"][name] for name in ("input", "regions", "matrix"))


def findings(checks: Mapping[str, Sequence[Check]]) -> list[dict[str, Any]]:
    """Each failed check once, with what it found in the samples that failed it. The worst of both come first."""
    failed = [(sample, check) for sample, own in checks.items() for check in _causes(own)]
    grouped: dict[Check, dict[str, str]] = defaultdict(dict)
    for sample, check in sorted(failed, key=lambda pair: (pair[1].gravity, pair[1].standing)):
        grouped[check._replace(found="", standing=0, scale=None)][sample] = check.found
    return [
        {
            "level": "warning" if check.warns else "note",
            "check": f"{check.group} {check.name[0].lower()}{check.name[1:]}",
            "expected": check.expected,
            "samples": samples,
            "advice": check.advice,
        }
        for check, samples in grouped.items()
    ]


def named_samples(finding: Record) -> str:
    """The first few samples of a finding, each with its figure."""
    samples = finding["samples"]
    count = f"{len(samples):,} samples: " if len(samples) > _SAMPLES_NAMED else ""
    if len(figures := set(samples.values())) == 1:
        return f"{count}{examples(samples, _SAMPLES_NAMED)} ({figures.pop()})"
    return count + examples((f"{name} ({found})" for name, found in samples.items()), _SAMPLES_NAMED)


def finding_as_text(finding: Record) -> str:
    expected = f"; expected {finding['expected']}" if finding["expected"] else ""
    return f"{finding['level'].title()}: {finding['check']}: {named_samples(finding)}{expected}.\n  {finding['advice']}"


def _causes(checks: Sequence[Check]) -> list[Check]:
    """The failed checks. A sample with bad data is named for its gravest fault, and not for what follows from it."""
    failed = sorted((check for check in checks if check.advice), key=lambda check: check.gravity)
    if failed and failed[0].gravity <= Gravity.UNLIKE:
        return [failed[0], *(check for check in failed if check.gravity in (Gravity.SETUP, Gravity.NOTE))]
    return failed
