"""What an annotation's gene types mean, and choosing genes by them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cislink.base.errors import InputError, did_you_mean, examples

# As GENCODE, Ensembl and RefSeq call them, with the segments of immunoglobulins and T-cell receptors.
CODING_TYPES = r"(?i)^(protein.coding(_gene)?|mRNA|(IG|TR)_[VDJC]_gene|[VDJC]_(region|segment))$"
NOT_FOR_ABC = (
    r"(?i)pseudogen|antisense|bidirectional|ribozyme|transposable|^mirna_primary|"
    r"^(pre_mi|mi|sn|sno|sca|s|sc|r|t|pi|y_|vault_?|misc_|srp_|mt_[tr])rna$"
)


def of_types(genes: pl.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Which genes have one of these types, in any letter case."""
    types = genes["gene_type"]
    known = types.filter(types != "").value_counts().sort("count", "gene_type", descending=True)["gene_type"]
    if known.is_empty():
        raise InputError("the annotation gives no gene types. Use a GTF file as --annotation, or choose no types.")
    for name in names:
        if name.lower() not in known.str.to_lowercase():
            hint = did_you_mean(name, known, otherwise=f" It has {examples(known, 8)}.")
            raise InputError(f"the annotation has no genes of the type '{name}'.{hint}")
    return types.str.to_lowercase().is_in([name.lower() for name in names]).to_numpy()
