"""A bad sample is named, on every route, and a sound one is not."""

import copy
import json

import numpy as np
import polars as pl
import pytest

from cislink.report.page import write_report
from cislink.results.checks.findings import findings, sample_checks
from cislink.results.checks.measures import contact_measures
from cislink.results.folder import FinishedRun
from cislink.results.multiqc import multiqc_files
from cislink.simulate.world import CHROMOSOMES
from tests.support.runs import cli, run, table
from tests.support.simulated_runs import bare_run

SOUND_NAMES = [f"s{number}" for number in range(22)]
QUICK = {"models": "gabc", "gabc_window": 200_000}
SIGNAL = {
    "megabases": 2800,
    "share_in_elements": 0.03,
    "active": 150_000,
    "counts": None,
    "at_promoters": 10.0,
    "promoters_over_others": 3.0,
}
SOUND = {
    "weights": "map",
    "facts": {"reads": {"atac": {"total": 5e7, "in_elements": 0.4}}},
    "models": {"abc": {"threshold": 0.021, "threshold_origin": "calibrated", "links": 60_000, "linked_genes": 20_000}},
    "measures": {
        "elements": {"count": 150_000, "width": 500},
        "signal": {"activity": SIGNAL, "atac": dict(SIGNAL)},
        "links": {"abc": {"per_gene": 3, "per_element": 2, "distance": 20_000, "genes_from_distance": 100}},
        "likeness": 0.8,
    },
}


def map_of(gamma=1.0, **facts):
    distances = np.geomspace(5000, 1e6, 30)
    found = {"normalisation": "KR", "distances": distances, "mean_contacts": 300 * distances**-gamma} | facts
    return {"resolution": 5000, "chromosomes": {"chr1": found, "chr2": None}}


def findings_with(changes, contact_map=None):
    """Of two sound samples and one in which some values, given by their dotted paths, are changed."""
    bad = copy.deepcopy(SOUND)
    for path, value in changes.items():
        *outer, last = path.split(".")
        place = bad
        for key in outer:
            place = place[key]
        place[last] = value
    record = {"settings": {"input": "sheet.csv"}, "contacts": {"map": contact_map or map_of()}}
    return findings(sample_checks(record | {"samples": {"a": SOUND, "bad": bad, "b": SOUND}}))


def warned(results):
    return [(own["check"], list(own["samples"])) for own in results.run["checks"] if own["level"] == "warning"]


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"facts.reads.atac.in_elements": 0.1}, "background"),
        ({"facts.reads.atac.total": 2e6}, "further runs"),
        ({"facts.reads.atac.total": 4.5e6}, "far less data"),
        ({"facts.cells": 90, "facts.fragments": 1e6}, "Merge similar groups"),
        ({"measures.signal.atac.at_promoters": 0.5}, "input control"),
        ({"measures.signal.atac.at_promoters": 2}, "far more background"),
        ({"facts.reads.atac.source": "bigwig", "measures.signal.atac.at_promoters": 0.4}, "log ratio"),
        ({"facts.reads.atac.source": "peaks", "measures.signal.atac.at_promoters": 0.9}, "peaks are"),
        ({"facts": {"cells": 900, "fragments": 9e6}, "measures.signal.activity.promoters_over_others": 1}, "matrix"),
        ({"measures.likeness": 0.1}, "than cell types usually do"),
        ({"measures.signal.activity.active": 3e6}, "--top-peaks"),
        ({"facts": {}, "measures.signal.activity.active": 3e6}, "strongest regions"),
        ({"facts": {}, "measures.elements.width": 5000}, "500 bp"),
        ({"measures.links.abc.per_gene": 25}, "raise --abc-threshold"),
        ({"measures.links.abc.per_element": 9}, "not transcripts"),
        ({"measures.links.abc.distance": 900_000}, "one assembly"),
        ({"models.abc.threshold_origin": "nearest"}, "--crispr-labels"),
    ],
)
def test_each_fault_is_listed_once_with_advice_for_its_route(changes, advice):
    (finding,) = findings_with(changes)
    assert advice in finding["advice"]
    assert list(finding["samples"]) == ["bad"]


def test_depth_is_judged_by_the_genome_that_has_reads():
    cells = {"facts.cells": 90, "facts.fragments": 1e5}
    assert findings_with(cells | {"measures.signal.activity": SIGNAL | {"megabases": 40, "active": 2000}}) == []


def test_what_follows_from_bad_data_is_not_listed_beside_its_cause():
    symptoms = {"measures.likeness": 0, "measures.links.abc.per_gene": 25, "facts.reads.atac.in_elements": 0.05}
    (finding,) = findings_with(symptoms | {"measures.signal.atac.at_promoters": 0.4})
    assert (finding["check"], finding["samples"]) == ("ATAC-seq promoter enrichment", {"bad": "1.1x"})


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({}, []),
        ({"gamma": 0.5}, ["Hi-C decay exponent"]),
        ({"gamma": 0.1, "use": "flat"}, []),
        ({"normalisation": "VC"}, ["Hi-C normalisation"]),
    ],
)
def test_a_map_is_checked(facts, expected):
    assert [finding["check"] for finding in findings_with({}, map_of(**facts))] == expected


def test_the_decay_exponent_is_that_of_the_map():
    measures = contact_measures(map_of(0.9))
    assert (measures["gamma"], measures["lacking"]) == (pytest.approx(0.9), ["chr2"])
    assert contact_measures({"resolution": 5000, "chromosomes": {"chr1": None}})["gamma"] is None


@pytest.fixture(scope="module")
def truth(simulated):
    """The first chromosome's elements, and the three cell types' activities."""
    regions = table(simulated / "regions.bed").rename({"#chrom": "chrom"}).filter(chrom="chr1")
    return regions[:, :3], regions[:, 3:].to_numpy().T


def libraries(truth):
    """The positions of 24 samples' reads. Among three cell types, one has 5% of the reads and one is pure noise."""
    (places, activities), random = truth, np.random.default_rng(0)
    middles = (places["start"] + places["end"]).to_numpy() // 2
    designs = dict.fromkeys(SOUND_NAMES, (20000, 0.6)) | {"shallow": (1000, 0.6), "noise": (20_000, 0)}
    for number, (name, (reads, share)) in enumerate(designs.items()):
        activity, inside = activities[number % 3], int(reads * share)
        near = random.choice(middles, inside, p=activity / activity.sum()) + random.integers(-150, 150, inside)
        yield name, np.sort(np.r_[near, random.integers(1000, CHROMOSOMES["chr1"] - 1000, reads - inside)])


def test_noise_and_a_shallow_library_are_named_in_terminal_record_and_report(truth, simulated, tmp_path):
    rows = ["sample,assay,file"]
    for name, starts in libraries(truth):
        reads = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 50, "n": "N", "q": 60, "strand": "+"})
        reads.write_csv(tmp_path / f"{name}.tagAlign", separator="\t", include_header=False)
        rows.append(f"{name},atac,{name}.tagAlign")
    (tmp_path / "sheet.csv").write_text("\n".join(rows))
    inputs = "--input", tmp_path / "sheet.csv", "--annotation", simulated / "genes.gtf", "--outdir", tmp_path / "out"
    status, terminal = cli("run", *inputs, "--models", "gabc", "--threads", 1)
    assert status == 0, terminal
    results = FinishedRun(tmp_path / "out")
    assert warned(results) == [
        ("ATAC-seq promoter enrichment", ["noise"]),
        ("ATAC-seq reads per Mb", ["shallow"]),
    ]
    for text in (terminal, (results.folder / "report.html").read_text()):
        places = [text.index(finding["advice"][:40]) for finding in results.run["checks"]]
        assert places == sorted(places)
        assert "noise (1." in text


@pytest.fixture(scope="module")
def counts(truth):
    starts, ends = truth[0]["start"].to_numpy(), truth[0]["end"].to_numpy()
    return pl.DataFrame({name: own.searchsorted(ends) - own.searchsorted(starts) for name, own in libraries(truth)})


def run_regions(truth, columns, simulated, tmp_path):
    truth[0].hstack(columns).write_csv(tmp_path / "counts.tsv", separator="\t")
    return run(tmp_path / "out", regions=tmp_path / "counts.tsv", annotation=simulated / "genes.gtf", **QUICK)


def test_they_are_named_in_a_table_of_counts(truth, counts, simulated, tmp_path):
    assert warned(run_regions(truth, counts, simulated, tmp_path)) == [
        ("Activity promoter-to-distal ratio", ["noise"]),
        ("Activity relative depth", ["shallow"]),
    ]


def test_they_are_named_among_groups_of_cells(truth, counts, simulated, tmp_path):
    peaks = truth[0].select(peak=pl.format("{}:{}-{}", "chrom", "start", "end"))
    peaks.hstack(counts).write_csv(tmp_path / "matrix.csv")
    pl.DataFrame({"barcode": counts.columns, "group": counts.columns}).write_csv(tmp_path / "cells.csv")
    files = {"matrix": tmp_path / "matrix.csv", "cells": tmp_path / "cells.csv", "annotation": simulated / "genes.gtf"}
    assert warned(run(tmp_path / "out", **files, **QUICK, group_column="group")) == [
        ("Activity promoter-to-distal ratio", ["noise"]),
        ("Cells fragments per Mb", ["shallow"]),
    ]


def test_a_column_whose_promoters_are_mixed_up_is_unlike_the_others(truth, counts, simulated, tmp_path):
    values = counts.select(SOUND_NAMES[:5]).to_numpy() + 1
    at_promoters = bare_run(simulated).sample("type1").elements.filter(chrom="chr1")["class"].eq("promoter").to_numpy()
    values[at_promoters, 0] = np.random.default_rng(0).permutation(values[at_promoters, 0])
    results = run_regions(truth, pl.DataFrame(values, SOUND_NAMES[:5]), simulated, tmp_path)
    assert warned(results) == [("Activity relative correlation", ["s0"])]
    ranks = pl.DataFrame(values[at_promoters]).select(pl.all().rank()).to_numpy()
    expected = np.corrcoef(ranks[:, 1], np.delete(ranks, 1, axis=1).sum(axis=1))[0, 1]
    assert results.record("s1")["measures"]["likeness"] == pytest.approx(expected, abs=1e-3)


def test_a_folder_without_the_list_gets_the_same_report(simulated, tmp_path):
    results = bare_run(simulated)
    assert warned(results) == []
    older = FinishedRun(results.folder)
    del older.run["checks"]
    for sample in older.run["samples"].values():
        del sample["measures"]
    pages = []
    for name, each in {"new": results, "old": older}.items():
        write_report(each, tmp_path / name)
        pages.append((tmp_path / name).read_text())
    assert pages[0] == pages[1]


def test_real_k562_gives_no_warning(shared, tmp_path):
    data = shared / "data"
    files = {
        "regions": data / "k562-chr22/regions.bed",
        "annotation": data / "annotation/gencode.v44.chr22.hg38.gtf.gz",
    }
    assert warned(run(tmp_path / "out", **files)) == []


def test_real_reads_of_a_short_stretch_are_judged_on_that_stretch(shared, write, tmp_path):
    reads = shared / "data/reads/K562.H3K4me3.PE.chr1_22.5-25Mb.hg19.bam"
    sheet = write("sheet.csv", f"sample,assay,file\nK562,h3k27ac,{reads}\n")
    results = run(
        tmp_path / "out", input=sheet, annotation=shared / "data/annotation/CollapsedGeneBounds.hg19.bed.gz", **QUICK
    )
    assert results.record("K562")["measures"]["signal"]["h3k27ac"]["megabases"] == pytest.approx(2.5, abs=0.1)
    assert not [check for check, _ in warned(results) if check.startswith("H3K27ac")]


def test_multiqc_shows_real_names_as_text(simulated):
    record = bare_run(simulated).run
    names = ["細胞", "CD4+ T&NK", "<img src='x'>"]
    files = multiqc_files(record | {"samples": dict(zip(names, record["samples"].values()))})
    assert list(json.loads(files["cislink_mqc.json"])["data"]) == [*names[:2], "&lt;img src=&#39;x&#39;&gt;"]
