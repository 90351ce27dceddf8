"""A sample's files, be they reads or regions with signal: decoding them, and getting the sample's peaks from them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from cislink.base.errors import InputError
from cislink.elements.peak_signal import PeakSignal, store_peaks
from cislink.elements.peaks import call_peaks, default_genome_size, has_peak_signal, read_peaks
from cislink.elements.read_files import check_read_file, decode_reads
from cislink.elements.region_signal import has_activity, regions_as_peaks
from cislink.elements.signals import TRACK, Signal, source_of
from cislink.elements.stored_reads import Reads
from cislink.elements.text_reads import has_header_but_no_cells, reads_layout
from cislink.files.atomic import link_or_copy
from cislink.genome.chromosomes import alias, in_order
from cislink.genome.intervals import renamed_like


def decode_signal(path: Path, folder: Path, assay: str, all_records: bool = False, threads: int = 1) -> None:
    """Decode a file into a folder that `open_signal` opens."""
    if has_peak_signal(path):
        store_peaks(read_peaks(path), path, folder)
    elif _is_region_table(path):
        store_peaks(regions_as_peaks(path, assay), path, folder)
    elif check_read_file(path).kind == "bigwig":
        (folder / TRACK).mkdir(parents=True)
        link_or_copy(path, folder / TRACK / path.name)
    else:
        decode_reads(path, folder, assay, all_records, threads)


def header_lengths(path: Path) -> dict[str, int]:
    """The chromosome lengths that a file states, if any."""
    return {} if has_peak_signal(path) or _is_region_table(path) else check_read_file(path).lengths


def _is_region_table(path: Path) -> bool:
    """Reads and fragments have numeric columns too, so they are ruled out first."""
    try:
        kind = check_read_file(path).kind
    except InputError:
        return has_activity(path)
    return kind == "fragments" and has_header_but_no_cells(reads_layout(path)) and has_activity(path)


def chromosomes_with_signal(replicates: Sequence[Signal]) -> list[str]:
    """Each under one of the replicates' spellings."""
    names = in_order(chrom for signal in replicates for chrom in signal.extents)
    return list({alias(chrom): chrom for chrom in names}.values())


def sample_peaks(
    replicates: Sequence[Signal],
    chromosomes: Sequence[str],
    genome_size: float | None,
    p_value: float,
    lengths: Mapping[str, int],
    as_listed: bool = False,
    caller: str = "cislink",
    require_signal: bool = False,
) -> pl.DataFrame:
    """The peaks on these chromosomes: those of the peak files, or called from the reads.

    MACS takes the read length from the first file. Unless `as_listed`, that is the one with the longest reads.
    """
    if source_of(replicates) == "bigwig":
        raise InputError("a bigWig holds no reads to call peaks from. Give the sample's peaks in the sheet.")
    if tables := [renamed_like(own.peaks, chromosomes) for own in replicates if isinstance(own, PeakSignal)]:
        return pl.concat(tables).filter(pl.col("chrom").is_in(chromosomes))
    reads = [own for own in replicates if isinstance(own, Reads)]
    if not as_listed:
        reads.sort(key=lambda own: own.tag_size, reverse=True)
    size = genome_size if genome_size else default_genome_size(reads, lengths)
    if caller == "macs3":
        from cislink.elements.macs_program import macs3_peaks

        return macs3_peaks(reads, chromosomes, size, p_value)
    return call_peaks(reads, chromosomes, size, p_value, require_signal)
