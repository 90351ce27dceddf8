"""Each predictor's score for each tested pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cislink.analysis.crispr.screen import Screen
from cislink.base.errors import InputError
from cislink.genome.gene_names import named_genes
from cislink.genome.intervals import overlap_pairs, overlaps_any
from cislink.links.scores import NO_LINKS, joined
from cislink.predictors.e2g_variants import RE2G, SCE2G
from cislink.predictors.learned.scorer import Learned
from cislink.predictors.link_model import LinkModel

DISTANCE = "distance"
AGGREGATES = ("sum", "max", "mean")
# As their authors do. The other models' scores are added up.
_AVERAGED = (RE2G, SCE2G)
# A table of all pairs lacks only those near the edge of its window.
MOST_GAPS = 0.2
# It also has scores below this share of its median.
WEAK = 0.2


@dataclass(frozen=True)
class Predictor:
    name: str
    # By tested pair; NaN where the predictor has no element under the perturbation for that gene.
    scores: np.ndarray
    # Each pair's best element. A run applies its threshold to single elements, so thresholds are judged on these.
    strongest: np.ndarray | None = None
    # The threshold that the run used.
    threshold: float | None = None
    held_out: bool = True
    note: str = ""

    @property
    def sign(self) -> int:
        """What makes higher better."""
        return -1 if self.name == DISTANCE else 1

    @property
    def ranking(self) -> np.ndarray:
        return self.sign * np.nan_to_num(self.scores)


def aggregated(screen: Screen, pair: np.ndarray, scores: np.ndarray, aggregate: str | None) -> np.ndarray:
    """One score for each tested pair, from those of the elements under it: by default, their sum."""
    result, order = np.zeros(len(screen.pairs)), np.argsort(scores)  # Sums must not depend on the order of rows.
    (np.maximum if aggregate == "max" else np.add).at(result, pair[order], scores[order].astype(np.float64))
    counts = np.bincount(pair, minlength=len(result))
    if aggregate == "mean":
        result /= np.maximum(counts, 1)
    return np.where(counts > 0, result, np.nan)


def under_perturbations(screen: Screen, elements: pl.DataFrame) -> pl.DataFrame:
    """Row numbers: each tested `pair`, its `gene`, and each `element` that it overlaps."""
    pair, element = overlap_pairs(screen.pairs, elements)
    gene = screen.pairs["gene"].to_numpy()[pair]
    return pl.DataFrame({"pair": pair, "element": element.astype(np.int32), "gene": gene.astype(np.int32)})


def baselines(screen: Screen, models: Mapping[str, LinkModel], aggregate: str | None) -> list[Predictor]:
    """Distance, and the models' scores whatever their threshold."""
    scored = (of_model(screen, name, model, aggregate) for name, model in models.items())
    return [Predictor(DISTANCE, screen.pairs["distance"].to_numpy()), *scored]


def of_model(screen: Screen, name: str, model: LinkModel, aggregate: str | None) -> Predictor:
    elements = model.sample.elements
    tested = under_perturbations(screen, elements)
    perturbed = np.bincount(tested["element"].to_numpy(), minlength=len(elements)) > 0
    links = joined([NO_LINKS, *(pairs.where(perturbed[pairs.element]) for pairs, _ in model.pairs(screen.genes))])
    found = tested.join(pl.DataFrame(links._asdict()), on=("element", "gene"))
    pair, scores = found["pair"].to_numpy(), found["score"].to_numpy()
    if aggregate is None and name in _AVERAGED:
        aggregate = "mean"
    combined, strongest = (aggregated(screen, pair, scores, way) for way in (aggregate, "max"))
    note = _seen_in_training(screen, model)
    return Predictor(name, combined, strongest, model.threshold, held_out=not note, note=note)


def _seen_in_training(screen: Screen, model: LinkModel) -> str:
    """Screens overlap and move between assemblies, so it is their genes that tell whether a model has seen them."""
    if not isinstance(model, Learned):
        return ""
    trained, _ = named_genes(pl.Series(model.model.training.genes, dtype=pl.String), model.sample.genes)
    seen = trained[screen.pairs["gene"].to_numpy()]
    note = f"is not held out: it was trained on the genes of {seen.sum():,} of the {len(seen):,} tested pairs"
    return note if seen.any() else ""


def of_outside(
    screen: Screen, name: str, path: Path, links: pl.DataFrame, aggregate: str | None, allow_thresholded: bool
) -> Predictor:
    """Another tool's `links`: chrom, start, end, gene (a row number) and score, at least for the perturbed elements."""
    by_element = links.group_by("chrom", "start", "end").agg("gene", "score")
    links = by_element.with_row_index("element").explode("gene", "score").cast({"element": pl.Int32, "gene": pl.Int32})
    found = under_perturbations(screen, by_element).join(links, on=("element", "gene"))
    if found.is_empty():
        raise InputError(
            f"this table scores none of the {len(screen.pairs):,} tested pairs. Check its assembly and gene names.",
            path,
        )
    scores = aggregated(screen, found["pair"].to_numpy(), found["score"].to_numpy(), aggregate)
    has_gene = np.isin(screen.pairs["gene"].to_numpy(), links["gene"].to_numpy())
    screen.require_overlap(screen.pairs.filter(has_gene), by_element, f"those of {path}")
    notes = []
    if _looks_thresholded(screen, scores, has_gene, links):
        if not allow_thresholded:
            raise InputError(
                f"this table looks thresholded (its lowest score here is {links['score'].to_numpy().min():.3g}), "
                "which would understate its accuracy. Give a table of all pairs (ABC's "
                "EnhancerPredictionsAllPutative, or STARE with -t 0), or use --allow-thresholded.",
                path,
            )
        notes.append("looks thresholded, which understates its accuracy")
    if (~has_gene).mean() > MOST_GAPS:
        notes.append(f"lacks the genes of {(~has_gene).sum():,} of the {len(scores):,} tested pairs, which count as 0")
    return Predictor(name, scores, note="; ".join(notes))


def _looks_thresholded(screen: Screen, scores: np.ndarray, has_gene: np.ndarray, links: pl.DataFrame) -> bool:
    """Whether many pairs of the table's own elements are missing, though within its reach or with no weak scores."""
    distance, missing = screen.pairs["distance"].to_numpy(), np.isnan(scores)
    has_element, values = overlaps_any(screen.pairs, links), links["score"].to_numpy()
    has_weak_scores = values.min() <= WEAK * np.median(values)
    expected = has_element & has_gene & (distance <= distance[~missing].max()) if has_weak_scores else has_element
    return missing[expected].mean() > MOST_GAPS
