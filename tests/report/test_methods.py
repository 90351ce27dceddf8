import copy
from pathlib import Path

import pytest

from cislink.report.analysis_folders import AnalysisFolder
from cislink.report.methods import analysis_methods, methods_paragraph
from cislink.report.references import cited_in
from tests.support.runs import run
from tests.support.simulated_runs import bare_run, simulated_run


def test_the_methods_cite_only_what_was_run(simulated):
    text = methods_paragraph(bare_run(simulated).run)
    assert [reference.split()[0] for reference in cited_in(text)] == ["Fulco", "Hecker", "Nasser"]
    assert "0.016 (the closest available value, not calibrated for such data; precision 51% and recall 45%" in text
    assert "Hi-C" not in text
    assert "over its promoter and its linked elements (gABC)" in methods_paragraph(simulated_run(simulated).run)


def test_the_methods_give_each_samples_threshold_where_they_differ(simulated):
    record = copy.deepcopy(bare_run(simulated).run)
    record["samples"]["type2"]["models"]["abc"] = {"threshold": 0.5, "threshold_origin": "user"}
    assert "for type1, type3 and 0.5 (our choice) for type2" in methods_paragraph(record)


@pytest.fixture
def methods_of_reads(simulated, write, tmp_path):
    """Of two samples, the first of which has Hi-C."""

    def text(**settings):
        rows = [f"type{n},atac,{simulated}/reads/type{n}.atac.bam," for n in (1, 2)]
        sheet = write("sheet.csv", f"sample,assay,file,contacts\n{rows[0]}{simulated}/contacts\n{rows[1]}\n")
        results = run(tmp_path / "out", input=sheet, annotation=simulated / "genes.gtf", models="gabc", **settings)
        return methods_paragraph(results.run)

    return text


def test_the_methods_follow_plain_peaks_a_blocklist_and_hic_of_one_sample(methods_of_reads, simulated, write):
    places = [line.split("\t")[:3] for line in (simulated / "regions.bed").read_text().splitlines()[1:]]
    peaks = write("plain.bed", "".join("\t".join(place) + "\n" for place in places))
    text = methods_of_reads(peaks=peaks, blocklist=write("bad.bed", "chr1\t0\t1000\n"))
    assert not any(word in text for word in ("summit", "MACS"))
    assert all(words in text for words in ("taken from plain.bed", "extended by 250 bp", "blocklist bad.bed"))
    assert "For type1, contact came from Hi-C" in text
    assert "For type2, contact was estimated as inverse distance" in text


def test_the_methods_say_how_called_peaks_were_pooled(methods_of_reads):
    text = methods_of_reads(elements="shared")
    assert all(words in text for words in ("MACS3 (Zhang et al. 2008", "iterative overlap removal (Granja et al."))


def test_an_analysis_that_was_asked_for_but_left_nothing_is_not_described(simulated):
    record = copy.deepcopy(bare_run(simulated).run)
    record["settings"]["compare"] = True
    assert "compared" not in methods_paragraph(record)
    assert analysis_methods(record, [AnalysisFolder("compare", Path(), "compare", {}, ["failed.txt"])]) == []
