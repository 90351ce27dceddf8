"""Samples for the predictors, and comparing their scores with those of ENCODE-rE2G and scE2G."""

import numpy as np
import polars as pl

from cislink.elements.element_set import ElementSet
from cislink.elements.regions import Regions
from cislink.genome.genes import genes_from_rows
from cislink.links.models import Abc, Gabc
from cislink.results.sample import Cohort, Sample
from tests.support.abc_cases import PAIR


def genes_at(chrom, tss, names):
    rows = pl.DataFrame({"chrom": chrom, "start": tss, "gene_id": names}).with_columns(
        end=pl.col("start") + 1000,
        strand=pl.lit("+"),
        kind=pl.lit("listed"),
        gene_name="gene_id",
        gene_type=pl.lit("protein_coding"),
        listed_id="gene_id",
        canonical=False,
    )
    return genes_from_rows(rows)


def sample_of(folder, elements, genes, models=None, **gene_values):
    """`elements` has chrom, start, end and activity. Gene values are in the order of `genes`."""
    regions = Regions(elements.select("chrom", "start", "end"), ["s"], np.float32([elements["activity"]]))
    values = {name: np.float32([row]) for name, row in gene_values.items()}
    listed = pl.col("listed") if "listed" in genes.columns else True
    ElementSet.save(folder, regions, genes.with_columns(listed=listed, ubiquitous=False), gene_values=values)
    return Sample("s", Cohort(ElementSet(folder), models or {"abc": Abc(), "gabc": Gabc()}, []), {})


def random_sample(folder, seed=1, listed=True, **options):
    """Two chromosomes of 12 Mb, with elements of odd and even widths, some on a TSS, and genes that share one."""
    random = np.random.default_rng(seed)
    starts = np.sort(random.choice(3000, 400, replace=False)) * 4000 + 1000
    elements = pl.DataFrame({"chrom": random.choice(["chr1", "chr2"], 400), "start": starts})
    elements = elements.with_columns(
        end=pl.col("start") + random.integers(200, 3900, 400), activity=random.exponential(3, 400)
    ).sort("chrom", "start")
    hosts = elements[random.choice(400, 40)]
    tss = (hosts["start"] + hosts["end"]).to_numpy() // 2 + random.choice([0, 0, 1, -1, 250, 2500], 40)
    genes = genes_at(hosts["chrom"], tss, [f"G{number}" for number in range(40)]).with_columns(listed=listed)
    return sample_of(folder, elements, genes, promoter_activity=random.random(40), **options)


def named(sample, pairs):
    places = sample.elements[pairs.element].select("start", "end", chr="chrom")
    return places.with_columns(TargetGene=sample.genes["gene_name"].gather(pairs.gene)).select(PAIR)


def scored_pairs(e2g, features=()):
    """All pairs, with these features, the three scores and `link`."""
    tables = []
    for pairs in e2g.features.all_candidates(e2g.scored_genes):
        scores = e2g.scores(pairs)
        link = e2g.is_link(pairs._replace(score=scores["score"]))
        values = {name: e2g.features.of_pairs(name, pairs) for name in features}
        tables.append(named(e2g.sample, pairs).with_columns(**values, **scores, link=link))
    return pl.concat(tables).sort(PAIR)


def link_set(e2g):
    return {row for links in e2g.links() for row in named(e2g.sample, links).iter_rows()}
