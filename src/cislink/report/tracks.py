"""Links and activity as tracks for IGV and the UCSC genome browser."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cislink.files.tsv import TsvWriter
from cislink.genome.intervals import CHROMOSOME_SPACING
from cislink.links.geometry import shown_tss
from cislink.links.landscape import Landscape
from cislink.links.scores import Links
from cislink.results import file_names
from cislink.results.checks.findings import has_elements
from cislink.results.folder import FinishedRun
from cislink.results.stored_links import stored_links
from cislink.results.wording import MODELS

TRACKS = "tracks"
# UCSC's limits, in characters.
_LONGEST_NAME, _LONGEST_DESCRIPTION = 15, 60
_BEDPE_HEADER = ("#chrom1", "start1", "end1", "chrom2", "start2", "end2", "name", "score", "strand1", "strand2")
_INTERACT = "interactDirectional=true useScore=on maxHeightPixels=200:100:50 visibility=full"


def write_tracks(results: FinishedRun, outdir: Path, samples: Sequence[str] | None = None) -> None:
    """Write each sample's tracks to `outdir`/samples/<sample>/tracks. Promoter windows have none."""
    if not has_elements(results.run):
        return
    for sample in map(results.sample, samples if samples else results.samples):
        record, landscape = results.record(sample.name), sample.cohort.landscape
        folder = outdir / file_names.SAMPLES / record["folder"] / TRACKS
        folder.mkdir(parents=True, exist_ok=True)
        title = track_line("bedGraph", sample.name, "activity", "color=213,94,0 visibility=full")
        with TsvWriter(folder / "activity.bedgraph.gz", [title]) as writer:
            starts, ends, values = flattened(landscape.starts, landscape.ends, sample.activity)
            chromosomes = landscape.chromosomes, starts // CHROMOSOME_SPACING
            writer.write([chromosomes, starts % CHROMOSOME_SPACING, ends % CHROMOSOME_SPACING, values])
        for model, facts in record["models"].items():
            tss = shown_tss(landscape.genes, sample.cohort.models[facts["tss_of"]])
            title = track_line("interact", sample.name, MODELS[model], _INTERACT)
            with (
                TsvWriter(folder / f"{model}.bedpe.gz", _BEDPE_HEADER) as bedpe,
                TsvWriter(folder / f"{model}.interact.gz", [title]) as interact,
            ):
                for links in stored_links(results, sample, model, "score"):
                    _write_links(bedpe, interact, landscape, links, tss[links.gene])


def track_line(kind: str, sample: str, what: str, settings: str) -> str:
    """Track lines have no way to escape a quote, and browsers put names into pages, so only plain characters stay."""
    plain = re.sub(r"[^A-Za-z0-9 _.+-]", "_", sample)
    name = f"{plain} {what}"
    if len(name) > _LONGEST_NAME or plain != sample:
        # UCSC replaces a track by a later one of the same name.
        name = f"{plain[:6]} {hashlib.sha256(sample.encode()).hexdigest()[:4]} {what[:3]}"
    description = f"{plain[: _LONGEST_DESCRIPTION - len(what) - 1]} {what}"
    return f'track type={kind} name="{name}" description="{description}" {settings}'


def flattened(starts: np.ndarray, ends: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sorted intervals without overlaps, as bedGraph needs: where several overlap, the largest value holds."""
    if (starts[1:] >= ends[:-1]).all():
        return starts, ends, values
    edges = np.unique(np.r_[starts, ends])
    first, last = np.searchsorted(edges, starts), np.searchsorted(edges, ends)
    # Cover each interval's pieces by two runs of a power-of-two length, then hand the maxima down to shorter runs.
    levels, largest = np.log2(np.maximum(last - first, 1)).astype(int), np.full(len(edges), -np.inf, values.dtype)
    for level in range(levels.max(), -1, -1):
        size, own = 1 << level, (levels == level) & (last > first)
        largest[size:] = np.maximum(largest[size:], largest[:-size])
        for begin in (first[own], last[own] - size):
            np.maximum.at(largest, begin, values[own])
    covered = np.flatnonzero(largest > -np.inf)
    return edges[covered], edges[covered + 1], largest[covered]


def _write_links(bedpe: TsvWriter, interact: TsvWriter, landscape: Landscape, links: Links, tss: np.ndarray) -> None:
    """A link joins its element to the one base of its gene's TSS."""
    chrom = landscape.chromosomes, landscape.element_chromosomes[links.element]
    start, end = (landscape.elements[edge].to_numpy()[links.element] for edge in ("start", "end"))
    # Both browsers may split fields at spaces, and IGV takes BEDPE names that are all numbers for scores.
    names = landscape.genes["gene_name"].str.replace_all(r"[\s<>\"&]", "_").str.replace(r"^(-?[\d.]+)$", "gene_$1")
    name, strand = (names, links.gene), (landscape.genes["strand"].replace("?", "."), links.gene)
    source, target = (chrom, start, end), (chrom, tss, tss + 1)
    bedpe.write([*source, *target, name, links.score, ".", strand])
    span = chrom, np.minimum(start, tss), np.maximum(end, tss + 1)
    # The square root, since most scores are too small to shade on UCSC's scale of 0 to 1000.
    shade = np.rint(1000 * np.sqrt(links.score)).astype(int)
    interact.write([*span, name, shade, links.score, ".\t0", *source, ".\t.", *target, name, strand])
