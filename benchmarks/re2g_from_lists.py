"""ENCODE-rE2G's links from ABC's element and gene lists, as one process for beside_e2g.py to time.

python -m benchmarks.re2g_from_lists LISTS-FOLDER OUTPUT-FOLDER links|pairs [MAP.hic]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from cislink.contacts.source import open_contacts
from cislink.elements.element_set import ElementSet
from cislink.elements.regions import Regions
from cislink.genome.genes import genes_from_rows
from cislink.genome.intervals import sort_intervals
from cislink.interop.e2g_files import write_predictions
from cislink.links.engine import Engine
from cislink.links.mapped import Weigher
from cislink.links.models import Abc
from cislink.predictors.e2g import E2g
from cislink.predictors.variants import variants
from cislink.results.sample import Cohort, Sample
from cislink.results.weight_store import save_weights

SAMPLE, VARIANT = "sample", "dhs_h3k27ac_intact_hic"


def main(lists: Path, folder: Path, all_pairs: bool, contacts: Path | None = None) -> None:
    elements, listed = (
        pl.read_csv(next(lists.glob(f"{name}List.txt*")), separator="\t").rename({"chr": "chrom"})
        for name in ("Enhancer", "Gene")
    )
    names = dict.fromkeys(("gene_id", "gene_name", "listed_id", "gene_type"), "symbol")
    genes = genes_from_rows(listed.with_columns(**names, kind=pl.lit("listed"), canonical=False))
    genes = genes.with_columns(listed=True, ubiquitous=False)
    quantiles = genes["gene_id"].replace_strict(listed["symbol"], listed["PromoterActivityQuantile"])
    elements = sort_intervals(elements)
    regions = Regions(elements.select("chrom", "start", "end"), [SAMPLE], np.float32([elements["activity_base"]]))
    ElementSet.save(folder / "elements", regions, genes, gene_values={"promoter_activity": np.float32([quantiles])})

    model = Abc(mend_low_coverage=False, shrink_contacts=False)
    cohort = Cohort(ElementSet(folder / "elements"), {model.name: model}, [folder / "weights"])
    source = open_contacts(contacts) if contacts else None
    for _, weights, _ in Weigher([Engine(cohort.landscape, model)], range(len(genes)), source).weights():
        save_weights(folder / "weights", model.name, weights)
    variant = variants()[VARIANT]
    write_predictions(E2g(Sample(SAMPLE, cohort, {}), variant), variant.threshold, folder, all_pairs)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] == "pairs", *map(Path, sys.argv[4:]))
