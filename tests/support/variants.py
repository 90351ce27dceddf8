"""Short ways to read and analyse variants in tests."""

import polars as pl

from cislink.analysis.variants.inputs import VARIANT, load_variants, read_variant_files
from cislink.genome.assemblies import LENGTHS, Assembly
from cislink.genome.intervals import sort_intervals


def read_rows(*paths, chain=None):
    return pl.concat((file.rows for file in read_variant_files(paths, chain)), how="diagonal")


def read_variants(path):
    return sort_intervals(read_rows(path).select(VARIANT).unique())


def variants_for(path, genes, assembly=None):
    return load_variants([path], genes, assembly).rows.select(VARIANT)


def genes_on(*chromosomes):
    rows = [(chrom, 10, 2000, 11, [11]) for chrom in chromosomes]
    return pl.DataFrame(rows, ["chrom", "start", "end", "tss", "all_tss"], orient="row")


def assembly(name, trusted=False):
    known = Assembly(trusted=trusted)
    known.add_lengths(f"--genome {name}", LENGTHS[name])
    return known


def tsv(*rows):
    """Rows whose cells have blanks between them, as a table with tabs."""
    return "".join("\t".join(row.split()) + "\n" for row in rows)
