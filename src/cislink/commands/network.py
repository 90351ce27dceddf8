"""`cislink network`: each sample's TF-element-gene triplets and TF-gene network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cislink.analysis.expression.sample_expression import LEAST_TPM
from cislink.analysis.selection import chosen_samples
from cislink.analysis.tfs.network import TOP_PERCENT, Networks
from cislink.base.errors import InputError, examples
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import analysis_output, write_table
from cislink.results.folder import FinishedRun


@dataclass(frozen=True)
class NetworkSummary:
    summary: pl.DataFrame
    notes: list[str]


def check(planned: PlannedRun) -> None:
    if not planned.motifs:
        raise InputError("--network needs TF affinities. Give --fasta and --motifs.")


def run(
    results: FinishedRun,
    outdir: Path,
    *,
    expression: Path | None = None,
    model: str | None = None,
    samples: Sequence[str] | None = None,
    top_percent: float = TOP_PERCENT,
) -> NetworkSummary:
    samples, networks = chosen_samples(results, samples), Networks(results, model, expression, top_percent)
    with analysis_output(results, outdir, "network", expression=expression) as output:
        rows = [_write(networks, sample, output.folder / results.record(sample)["folder"]) for sample in samples]
        summary = pl.DataFrame(rows)
        empty = summary.filter(edges=0)["sample"].to_list()
        notes = [f"No linked element has a site in {examples(empty)}. Try a larger --top-percent."] if empty else []
        found = NetworkSummary(summary, notes)
        output.write_findings(found)
        method = (
            f"A TF was connected to a gene if an active element linked to the gene was among the {top_percent:g}% of "
            "elements with the highest TRAP affinity for the TF's motif."
        )
        if summary["silent_motifs"].sum():
            method += f" Motifs of TFs below {LEAST_TPM} TPM were left out."
        output.record.update(model=networks.model, method=method)
    return found


def _write(networks: Networks, sample: str, folder: Path) -> dict[str, str | int]:
    """Returns the sample's row of the summary."""
    triplets, network, silent_motifs = networks.of(sample)
    folder.mkdir()
    write_table(folder / "triplets.tsv.gz", triplets)
    write_table(folder / "network.tsv.gz", network)
    return {
        "sample": sample,
        "tfs": network["source"].n_unique(),
        "elements": triplets.n_unique(["chrom", "start", "end"]),
        "genes": network["target"].n_unique(),
        "triplets": len(triplets),
        "edges": len(network),
        "silent_motifs": silent_motifs,
    }
