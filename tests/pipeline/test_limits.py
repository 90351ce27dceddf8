"""Input past a limit is refused, within a cap on memory and processor time."""

import resource

import numpy as np
import pytest
from isal import igzip

from cislink.base import limits
from cislink.files.tsv import TsvWriter
from tests.support.runs import process


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def too_many_elements(folder):
    starts = np.arange(limits.ELEMENTS + 1)
    with TsvWriter(folder / "r.bed.gz") as writer:
        writer.write([np.ones_like(starts), starts, starts + 1, np.ones_like(starts)])
    return {"regions": folder / "r.bed.gz"}, "10,000,000"


def too_many_samples(folder):
    (folder / "r.bed").write_text("chr1\t1\t2" + "\t1" * (limits.SAMPLES + 1))
    return {"regions": folder / "r.bed"}, "20,000"


def endless_line(folder):
    (folder / "r.bed.gz").write_bytes(igzip.compress(b"1" * (1 << 24)) * 400)
    return {"regions": folder / "r.bed.gz"}, "67,108,864"


def long_motif(folder):
    (folder / "m.jaspar").write_text(">M1 long\n" + "".join(f"{base} [{' 5' * 201} ]\n" for base in "ACGT"))
    return {"motifs": folder / "m.jaspar"}, "200"


def wide_window(folder):
    return {"gabc-window": limits.WINDOW + 1}, "50000000"


def far_coordinate(folder):
    (folder / "r.bed").write_text(f"chr1\t1\t{10**30}\t1\n")
    return {"regions": folder / "r.bed"}, "4,294,967,295"


@pytest.mark.parametrize(
    "excess", [too_many_elements, too_many_samples, endless_line, long_motif, wide_window, far_coordinate]
)
def test_input_past_a_limit_is_refused(simulated, tmp_path, excess):
    files = {"regions": "regions.bed", "annotation": "genes.gtf", "fasta": "genome.fa", "motifs": "motifs.transfac"}
    changed, limit = excess(tmp_path)
    settings = (
        {name: simulated / file for name, file in files.items()} | changed | {"outdir": tmp_path / "out", "threads": 1}
    )
    done = process(
        "run", *(word for name, value in settings.items() for word in (f"--{name}", value)), preexec_fn=capped
    )
    assert (done.returncode, sum(line[0] != "[" for line in done.stderr.splitlines())) == (2, 1), done.stderr
    assert limit in done.stderr
    assert not (tmp_path / "out").exists()
