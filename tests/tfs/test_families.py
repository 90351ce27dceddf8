import numpy as np
import pytest
from scipy.stats import rankdata

from cislink.tfs.families import motif_families, similarities
from cislink.tfs.motif_files import read_motifs
from cislink.tfs.motifs import Motif
from cislink.tfs.rank_scale import RankScale


def motif(name, consensus):
    rows = [np.full(4, 5.0) if base == "N" else 20.0 * np.eye(4)["ACGT".index(base)] for base in consensus]
    return Motif(name, name, name, np.array(rows))


def test_similarity_is_the_best_correlation_over_offsets_and_strands():
    random = np.random.default_rng(0)
    shares = [random.dirichlet([0.3] * 4, length) for length in (4, 7, 12, 20)]

    def naive(first, second):
        first, second = first - 0.25, second - 0.25
        products = [
            sum(np.correlate(first[:, base], strand[:, base], "full") for base in range(4))
            for strand in (second, second[::-1, ::-1])
        ]
        return np.max(products) / np.linalg.norm(first) / np.linalg.norm(second)

    found = similarities([Motif("", "", "", 100 * matrix) for matrix in shares])
    assert found == pytest.approx(np.array([[naive(a, b) for b in shares] for a in shares]), abs=1e-5)


def test_families_follow_the_matrices_and_are_named_after_their_members():
    consensus = {"ABCA1": "AGATAA", "ABCB2": "NNTTATCT", "XY7": "AGATAAG", "ABCA1(2)": "CACGTG", "ABCA1(3)": "GGGGGG"}
    motifs = [motif(*pair) for pair in (consensus | {"flat": "NNNN"}).items()]
    assert motif_families(motifs) == [*["ABC/XY7"] * 3, "ABCA1", "ABCA1 (2)", "flat"]
    assert motif_families(motifs[:1]) == ["ABCA1"]


def test_real_motifs_fall_into_the_known_families(shared):
    motifs = read_motifs(shared / "data/motifs/human818.transfac")
    family = dict(zip((motif.column for motif in motifs), motif_families(motifs)))
    known = {"GATA": "GATA1 GATA3", "IRF": "IRF1 IRF4", "NFKB": "NFKB1 RELA", "FOX": "FOXA1 FOXO3", "KLF": "KLF1 SP1"}
    for stem, members in known.items():
        assert {family[name].split("/")[0] for name in members.split()} == {stem}


def test_robust_affinities_are_savage_scores_whatever_a_motifs_scale():
    values = np.exp(np.random.default_rng(0).normal(0, 6, (2000, 70))) * np.logspace(-20, 2, 70)
    values[:, 0] = 0
    exact = -np.log2(rankdata(-values, axis=0) / (len(values) + 1))
    assert np.abs(RankScale(values).scores(values) - exact).mean() < 0.005
    assert RankScale(values).scores(np.full((1, 70), 1e30)) == pytest.approx(np.log2(2 * 2001))
