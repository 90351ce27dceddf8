import polars as pl
import pytest

from cislink.base.errors import InputError
from cislink.genome.gene_types import of_types

GENES = pl.DataFrame({"gene_type": ["protein_coding", "lncRNA", "", "protein_coding"]})


def test_types_match_in_any_letter_case():
    assert of_types(GENES, ["LNCRNA"]).tolist() == [False, True, False, False]
    assert of_types(GENES, ["Protein_Coding", "lncrna"]).tolist() == [True, True, False, True]


def test_a_misspelt_type_gets_a_suggestion():
    with pytest.raises(InputError, match="protein_coding"):
        of_types(GENES, ["protein-coding"])
