"""Peaks from `macs3 callpeak` itself, which adds q-values. It is an optional extra."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from cislink.base.errors import InputError
from cislink.elements.stored_reads import Reads
from cislink.files.tsv import TsvWriter

_OPTIONS = "--format BED --nomodel --shift -75 --extsize 150 --keep-dup all --call-summits --verbose 0 --name macs"
_COLUMNS = {
    **{"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "name": pl.String, "score": pl.Int64},
    **{"strand": pl.String, "signal": pl.Float64, "p_value": pl.Float64, "q_value": pl.Float64, "summit": pl.Int64},
}


def require_macs3() -> None:
    if find_spec("MACS3") is None:
        raise InputError("--peak-caller macs3 needs MACS3. Install cislink with its macs3 extra, or use the image.")


def macs3_peaks(reads: Sequence[Reads], chromosomes: Sequence[str], genome_size: float, p_value: float) -> pl.DataFrame:
    """narrowPeak's columns for the pooled replicates. The q-values are among these chromosomes, so give all."""
    require_macs3()
    with tempfile.TemporaryDirectory() as scratch:
        _write_cuts(cuts := Path(scratch, "cuts.bed"), reads, chromosomes)
        if not cuts.stat().st_size:
            return pl.DataFrame(schema=_COLUMNS)
        options = ["--treatment", cuts, "--gsize", genome_size, "--pvalue", p_value, "--tsize", reads[0].tag_size]
        command = [Path(sys.executable).with_name("macs3"), "callpeak", *_OPTIONS.split(), *options]
        done = subprocess.run(list(map(str, command)), cwd=scratch, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ChildProcessError(f"macs3 ended with status {done.returncode}. {done.stderr.strip()[-500:]}")
        found = Path(scratch, "macs_peaks.narrowPeak").read_bytes()
    peaks = pl.read_csv(found, separator="\t", has_header=False, schema=_COLUMNS, raise_if_empty=False)
    return peaks.with_columns(pl.col("chrom").replace_strict({f"c{at}": name for at, name in enumerate(chromosomes)}))


def _write_cuts(path: Path, reads: Sequence[Reads], chromosomes: Sequence[str]) -> None:
    """MACS uses only a read's 5' end. Chromosomes go by number, since its parser trips over some names."""
    numbers = {name: at for at, name in enumerate(chromosomes)}
    with TsvWriter(path) as writer:
        for replicate in reads:
            for chrom, cuts in replicate.cuts(chromosomes).items():
                writer.write([f"c{numbers[chrom]}", cuts, cuts + 1, ".\t0\t+"])
