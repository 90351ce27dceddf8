import math
from fractions import Fraction

import pytest

from cislink.elements.macs import log10_upper_tail
from cislink.elements.macs_program import macs3_peaks
from cislink.elements.peaks import call_peaks
from tests.support.alignments import decoded


@pytest.mark.parametrize(("count", "mean"), [(0, 1), (5, 2), (60, 50), (150, 1), (400, 3), (2000, 40)])
def test_the_poisson_tail_is_the_exact_sum(count, mean):
    terms = sum(Fraction(mean**k, math.factorial(k)) for k in range(count + 1, count + 200))
    exact = math.log10(terms.numerator) - math.log10(terms.denominator) - mean / math.log(10)
    assert log10_upper_tail(count, mean) == pytest.approx(exact, abs=1e-8)


def test_macs3_itself_finds_the_same_summits_and_adds_q_values(simulated, tmp_path):
    reads = decoded(simulated / "reads/type1.atac.bam", tmp_path / "reads", "atac")
    chromosomes, places = list(reads.extents), ["chrom", "start", "end", "summit"]
    ours, theirs = call_peaks([reads], chromosomes, 1e7), macs3_peaks([reads], chromosomes, 1e7, 0.1)
    assert len(ours) > 100
    assert sorted(ours[places].rows()) == sorted(theirs[places].rows())
    assert ((theirs["q_value"] >= 0) & (theirs["q_value"] <= theirs["p_value"])).all()
