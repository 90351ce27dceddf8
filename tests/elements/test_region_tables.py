"""Tables of regions and peaks, as the field's tools write them."""

import numpy as np
import pandas as pd
import pytest

from cislink.api.frames import regions_from
from cislink.base import limits
from cislink.base.errors import InputError
from cislink.elements.peaks import has_peak_signal, read_peaks
from cislink.elements.regions import read_regions
from cislink.genome.bed import read_bed, read_chromosome_sizes

PLACES = [("1", 1000, 1400), ("1", 3000, 3400), ("1", 5000, 5400), ("X", 2000, 2400)]
LIVER, BRAIN, SUMMITS = [12, 40, 7, 1], [3, 31, 22, 4], [100, 0, 399, 250]


def rows(pattern):
    """Fields are separated by |. `s1` is the 1-based start, `o` the summit's offset and `a1` its 1-based position."""
    return "".join(
        pattern.format(c=c, s=s, e=e, s1=s + 1, n=n, x=x, y=y, o=o, a=s + o, a1=s + o + 1).replace("|", "\t") + "\n"
        for n, ((c, s, e), x, y, o) in enumerate(zip(PLACES, LIVER, BRAIN, SUMMITS), 1)
    )


def titled(header, pattern):
    return header.replace("|", "\t") + "\n" + rows(pattern)


TWO_SAMPLES = {
    "featureCounts": titled(
        "# Program:featureCounts\nGeneid|Chr|Start|End|Strand|Length|a/liver.mLb.clN.sorted.bam|brain.bam",
        "I{n}|{c}|{s1}|{e}|+|400|{x}|{y}",
    ),
    "deepTools": titled("#'chr'|'start'|'end'|'liver.bam'|'brain.bam'", "{c}|{s}|{e}|{x}.0|{y}.0"),
    "GRanges": titled(
        '"","seqnames","start","end","width","strand","liver","brain"', '"{n}",{c},{s1},{e},400,*,{x},{y}'
    ),
    "GRanges without widths": titled("seqnames|start|end|liver|brain", "{n}|{c}|{s1}|{e}|{x}|{y}"),
    "0-based widths": titled("seqnames|start|end|width|liver|brain", "{c}|{s}|{e}|400|{x}|{y}"),
    "DiffBind's counts": titled(",CHR,START,END,liver,brain", "{n},{c},{s},{e},{x},{y}"),
    "DiffBind's report with counts": titled(
        "seqnames|start|end|Conc|Conc_a|Conc_b|Fold|p.value|FDR|liver|brain", "{c}|{s1}|{e}|3|2|4|-2|0.1|0.2|{x}|{y}"
    ),
    "HOMER's annotatePeaks": titled(
        "PeakID (cmd=a)|Chr|Start|End|Strand|Peak Score|Focus Ratio/Region Size|Annotation|Distance to TSS|Entrez ID|"
        "tags/liver/ Tag Count in given bp (9 Total)|tags/brain Tag Count in given bp (8 Total)",
        "p{n}|{c}|{s1}|{e}|+|5|NA|intron|-77|123|{x}|{y}",
    ),
    "reordered, with remarks": titled("liver|end|why|chrom|start|brain", "{x}|{e}|see lab book|{c}|{s}|{y}"),
    "BED6 and samples": titled("chr|start|end|name|score|strand|liver|brain", "{c}|{s}|{e}|p|0|.|{x}|{y}"),
    "a row of totals": titled("chr|start|end|liver|brain", "{c}|{s}|{e}|{x}|{y}") + "Total\t\t\t60\t60\n",
    "named rows": titled("liver|brain", "{c}:{s}-{e}|{x}|{y}"),
}


@pytest.mark.parametrize("form", TWO_SAMPLES)
def test_a_table_gives_its_samples_on_bed_coordinates(write, form):
    regions = read_regions(path := write("table", TWO_SAMPLES[form]))
    assert (regions.samples, regions.activity.tolist()) == (["liver", "brain"], [LIVER, BRAIN])
    assert regions.table.rows() == read_bed(path).rows() == PLACES
    assert read_peaks(path)["summit"].null_count() == len(PLACES)
    assert not has_peak_signal(path)


NARROW = "{c}|{s}|{e}|p{n}|9|.|{x}|5.5|2.5|{o}"
WITH_SUMMITS = {
    "narrowPeak": rows(NARROW),
    "own titles": titled("chr|start|end|id|score|strand|fc|p|q|top", NARROW),
    "R's titles": titled("|".join(f"V{number}" for number in range(1, 11)), "{n}|" + NARROW),
    "rtracklayer": titled(
        "seqnames|start|end|width|strand|name|score|signalValue|pValue|qValue|peak",
        "{c}|{s1}|{e}|400|*|p|9|{x}|5|2|{o}",
    ),
    "digits in groups": rows(NARROW).replace("000\t", "\u00a0000\t").replace("400\t", "\u00a0400\t"),
    "IDR": rows(NARROW + "|2.4|2.7|{s}|{e}|8.5|5|{s}|{e}|8.5|7"),
    "hmmratac": "track type=narrowPeak\n" + rows("{c}|{s}|{e}|p{n}|{x}|.|0|0|0|{o}"),
    "peaks.xls": titled(
        "# made by MACS\n\nchr|start|end|length|abs_summit|pileup|-log10(pvalue)|fold_enrichment|-log10(qvalue)|name",
        "{c}|{s1}|{e}|400|{a1}|40|20.1|{x}|17.3|p{n}",
    ),
    "SEACR": rows("{c}|{s}|{e}|{x}|2.5|{c}:{a}-{a1}"),
}
WITHOUT_SUMMITS = {
    "broadPeak": rows("{c}|{s}|{e}|p{n}|9|.|{x}|5.5|-1"),
    "gappedPeak": rows("{c}|{s}|{e}|p{n}|9|.|0|0|0|2|1,1|0,399|{x}|5.5|2.5"),
    "HOMER": titled(
        "# HOMER\n#PeakID|chr|start|end|strand|Normalized Tag Count|focus ratio", "p{n}|{c}|{s1}|{e}|+|{x}|1"
    ),
    "EnhancerList": titled("chr|start|end|DHS.RPM|class|name|activity_base", "{c}|{s}|{e}|2|genic|p|{x}"),
}


@pytest.mark.parametrize("form", WITH_SUMMITS | WITHOUT_SUMMITS)
def test_a_peak_callers_table_gives_its_signal_and_summits(write, form):
    path = write("liver.txt", (WITH_SUMMITS | WITHOUT_SUMMITS)[form])
    regions, peaks = read_regions(path), read_peaks(path)
    assert regions.table.rows() == peaks.select("chrom", "start", "end").rows() == PLACES
    assert (regions.samples, regions.activity[0].tolist(), peaks["signal"].to_list()) == (["liver"], LIVER, LIVER)
    assert peaks["summit"].to_list() == (SUMMITS if form in WITH_SUMMITS else [None] * 4)
    assert has_peak_signal(path)


@pytest.mark.parametrize(
    "content",
    [
        rows("{c}|{s}|{e}" + "|{x}" * 7),
        rows("{c}|{s}|{e}|p{n}|0|.|{x}|{x}|{y}|{y}"),
        titled("chr|start|end|name|score|strand|a|b|c|d", "{c}|{s}|{e}|p{n}|0|.|{x}|{x}|{x}|{x}"),
        rows("{c}|{s}|{e}|p{n}|0|+|{s}|{e}|0|1|400,|0,"),
        rows("{c}|{s}|{e}|p{n}|0|+|{s}|{e}|255,0,0"),
        rows("{c}|{s}|{e}|{c}|{s}|{e}|p{n}|0|+|-"),
        rows("p{n}|{c}|{s1}|{e}|+"),
        rows("{c}|{s}|{e}|N|1000|+"),
    ],
)
def test_other_tables_as_wide_as_a_peak_file_have_no_signal_or_summit(write, content):
    peaks = read_peaks(path := write("table", content))
    assert peaks.select("chrom", "start", "end", "summit").rows() == [(*place, None) for place in PLACES]
    assert not has_peak_signal(path)


def test_read_counts_are_scaled_for_depth_and_width(write):
    header = "Geneid\tChr\tStart\tEnd\tStrand\tLength\tdeep.bam\tshallow.bam\n"
    counts = [(1, 100, 20, 2), (201, 300, 40, 4), (501, 900, 40, 4)]
    path = write("t", header + "".join(f"p{s}\t1\t{s}\t{e}\t+\t{e - s + 1}\t{x}\t{y}\n" for s, e, x, y in counts))
    np.testing.assert_allclose(read_regions(path).activity, [[20, 40, 10]] * 2)
    assert read_regions(path, "shallow").samples == ["shallow"]


def test_stares_commands_take_any_table_as_it_is(write):
    path = write("t", "#'chr'\t'start'\t'end'\t'a.bam'\t'b.bam'\n1\t0\t100\t20\t2\n1\t500\t900\t40\t4\n")
    assert read_regions(path, "4+", as_given=True).activity.tolist() == [[20, 40], [2, 4]]


def test_diffbinds_group_means_are_logarithms(write):
    path = write("t", "seqnames,start,end,Conc,Conc_a,Conc_b,Fold,p.value,FDR\n1,11,20,3,3,-1,4,0.1,0.2\n")
    regions = read_regions(path)
    assert (regions.samples, regions.activity.tolist()) == (["a", "b"], [[8], [0.5]])


def test_a_dataframe_from_bioconductor_reads_like_its_file(write):
    regions = regions_from(pd.read_csv(write("t", TWO_SAMPLES["GRanges"])))
    assert (regions.table.rows(), regions.samples) == (PLACES, ["liver", "brain"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("chrom,start,end,A,B\n1,5,9,1,2\n1,15,19,1,500,3\n", "line 3: this row has more fields"),
        (rows("{c}|.|peak|{s1}|{e}|.|+|.|ID=p{n}") * 20, "line 1: .* but found '1\t.\tpeak"),
        (rows("{c}|{s}|{e}|p{n}|{x}|{y}"), "choose the columns with --activity-columns"),
        (titled("chr|start|end|a|b", "{c}|{s}|{e}|{x}|NA"), "line 2: column 5"),
        (rows(NARROW).replace("12", "#DIV/0!"), "line 1: column 7"),
        (rows(NARROW) + "1\t5\t5\tp\t9\t.\t1\t5.5\t2.5\t0\n", "line 5: .* an end after the start"),
    ],
)
def test_refusals(write, content, message):
    with pytest.raises(InputError, match=message):
        read_regions(write("table", content))


@pytest.mark.parametrize("reader", [read_regions, read_peaks, read_bed, read_chromosome_sizes])
def test_every_reader_stops_at_the_limit(write, monkeypatch, reader):
    monkeypatch.setattr(limits, "ELEMENTS", 3)
    with pytest.raises(InputError, match="more than 3 "):
        reader(write("table", rows("{c}|{s}|{e}|{x}")))


def counts_table(values, separator="\t"):
    lines = (("chr1", 1000 * at, 1000 * at + 500, value) for at, value in enumerate(values))
    return "".join(separator.join(map(str, line)) + "\n" for line in (("chrom", "start", "end", "liver"), *lines))


@pytest.mark.parametrize("separator", ["\t", ";"])
@pytest.mark.parametrize(
    ("values", "line"),
    [(["950", "1.200", "87"], 3), ([*range(0, 990, 10), "12.345"], 101), (["640", *["2.731"] * 8], 3)],
)
def test_points_that_mark_thousands_are_not_read_as_decimals(write, values, line, separator):
    with pytest.raises(InputError, match=f"line {line}: .*liver.*thousands separator"):
        read_regions(write("counts.csv", counts_table(values, separator)))


@pytest.mark.parametrize(
    "values",
    [
        ["950", "1.2", "87"],
        ["950", "1.204", "0.5"],
        ["1950", "1.204", "87"],
        ["950", "412.733", "87"],
        ["0", "0", "0", "1.204", "130.551"],
        ["950", "1.2041", "87"],
        ["950.000", "1.200", "87.000"],
    ],
)
def test_decimals_beside_whole_numbers_are_read_as_they_are(write, values):
    assert read_regions(write("signal.tsv", counts_table(values))).activity[0] == pytest.approx(
        list(map(float, values))
    )
