import numpy as np
import pytest

from cislink.base.errors import InputError
from cislink.elements.signal_files import decode_signal, header_lengths
from cislink.elements.signals import open_signal, source_of
from tests.support.alignments import intervals

ROWS = {
    "narrowPeak": "chr1\t{0}\t{1}\t.\t0\t.\t{2}\t-1\t-1\t-1\n",
    "broadPeak": "chr1\t{0}\t{1}\t.\t0\t.\t{2}\t-1\t-1\n",
    "gappedPeak": "chr1\t{0}\t{1}\t.\t0\t.\t{0}\t{1}\t0\t1\t1\t0\t{2}\t-1\t-1\n",
}


@pytest.fixture
def signal_of(write, tmp_path):
    def decode(peaks, form="narrowPeak"):
        decode_signal(write("sample.txt", "".join(ROWS[form].format(*row) for row in peaks)), tmp_path / "out", "atac")
        return open_signal(tmp_path / "out")

    return decode


@pytest.mark.parametrize("form", ROWS)
def test_peaks_count_like_a_track_of_their_highest_value(signal_of, form):
    random, track = np.random.default_rng(0), np.zeros(1200)
    peaks = [(at, at + random.integers(1, 90), random.integers(1, 99) / 4) for at in random.integers(0, 1000, 25)]
    for start, end, value in peaks:
        track[start:end] = np.maximum(track[start:end], value)
    signal, starts = signal_of(peaks * 2, form), range(0, 1100, 17)
    counts = signal.count(intervals(*(("1", start, start + 50) for start in starts), ("2", 0, 999)))
    assert counts.tolist() == [*(track[start : start + 50].sum() for start in starts), 0]
    assert signal.total == track.sum()


def test_a_peak_without_a_summit_gets_one_in_the_middle_of_each_kilobase(signal_of):
    peaks = signal_of([(100, 250, 1.5), (1000, 4300, 2.5)]).peaks
    assert (peaks["start"] + peaks["summit"]).to_list() == [175, 1550, 2650, 3750]


def test_peaks_without_signal_are_refused(signal_of):
    with pytest.raises(InputError, match="no peak has a signal value"):
        signal_of([(100, 250, -1), (300, 450, -1)])


@pytest.mark.parametrize(
    "table",
    [
        "chr1\t100\t250\t6\nchr1\t900\t1500\t3\nchr1\t2000\t2100\t0\n",
        "chr,start,end,liver\nchr1,100,250,6\nchr1,900,1500,3\n",
        "#chr\tstart\tend\th3k27ac\tATAC\nchr1\t100\t250\t1\t6\nchr1\t900\t1500\t1\t3\n",
        "chr,start,end,name,liver\nchr1,100,250,a,6\nchr1,900,1500,b,3\n",
        "seqnames,start,end,width,strand,liver\nchr1,101,250,150,*,6\nchr1,901,1500,600,*,3\n",
        "peak\tliver\nchr1:100-250\t6\nchr1:900-1500\t3\n",
    ],
)
def test_a_table_of_regions_gives_each_region_its_value(write, tmp_path, table):
    path = write("regions.bed", table)
    assert header_lengths(path) == {}
    decode_signal(path, tmp_path / "out", "atac")
    signal = open_signal(tmp_path / "out")
    assert signal.peaks["start", "end"].rows() == [(100, 250), (900, 1500)]
    assert signal.count(signal.peaks) == pytest.approx([6, 3])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("chr\tstart\tend\tliver\tbrain\nchr1\t100\t250\t6\t1\n", "several columns of activity.*liver.*--regions"),
        ("".join(f"chr1\t{at}\t{at + 10}\t2.5\n" for at in range(0, 90, 10)), "coverage track"),
    ],
)
def test_a_table_of_several_samples_and_a_track_are_refused(write, tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        decode_signal(write("regions.bed", table), tmp_path / "out", "atac")


@pytest.mark.parametrize(("title", "cell"), [("barcode", "cell7"), ("name", "AAACGAAAGACTCGGA-1")])
def test_fragments_with_a_header_are_not_regions(write, tmp_path, title, cell):
    decode_signal(write("f.csv", f"chr,start,end,{title},count\nchr1,100,250,{cell},6\n"), tmp_path / "out", "atac")
    assert source_of([open_signal(tmp_path / "out")]) == "reads"
