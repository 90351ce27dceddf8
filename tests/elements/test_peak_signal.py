import numpy as np
import pytest

from cislink.base.errors import InputError
from cislink.elements.signal_files import decode_signal
from cislink.elements.signals import open_signal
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
