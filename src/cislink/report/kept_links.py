"""The links of one model and sample that go into the page."""

from typing import NamedTuple

import numpy as np

from cislink.report.packing import score_codes
from cislink.results.folder import FinishedRun
from cislink.results.sample import Sample
from cislink.results.stored_links import stored_links

MOST_LINKS = 2_000_000


class KeptLinks(NamedTuple):
    """Sorted by gene and element. Scores are codes, and links below the code `least` were left out."""

    gene: np.ndarray
    element: np.ndarray
    score: np.ndarray
    least: int


def kept_links(results: FinishedRun, sample: Sample, model: str) -> KeptLinks:
    """Only the best-scored if there are over MOST_LINKS."""
    # Gene, element and score in one number, so that one sort orders all three.
    keys, least = np.empty(0, np.int64), 0
    for links in stored_links(results, sample, model, "score"):
        keys = np.concatenate([keys, links.gene << 36 | links.element << 8 | score_codes(links.score)])
        if least or len(keys) > MOST_LINKS:
            codes = keys & 255
            at_least = np.bincount(codes)[::-1].cumsum()[::-1]
            least = max(least, int((at_least > MOST_LINKS).sum()))
            keys = keys[codes >= least]
    keys.sort()
    return KeptLinks(keys >> 36, keys >> 8 & (1 << 28) - 1, keys & 255, least)
