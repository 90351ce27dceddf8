"""The columns that say which condition and which donor a cell or a sample is from."""

from collections.abc import Collection, Sequence

from cislink.files.layout import folded

# In --group-column, this stands for the columns of the donor and the condition.
REPLICATES = "replicates"
# Between the parts of a group's name, as in T__donor1__KO.
JOINT = "__"
CONDITIONS = ("condition", "treatment", "stim", "genotype", "disease")
DONORS = ("donor", "donor_id", "patient", "patient_id", "subject", "subject_id", "individual", "mouse", "animal")
# Where a table of cells names no donor, its libraries are the replicates.
LIBRARIES = ("sample", "sample_id", "orig.ident", "library", "replicate")


def with_replicates(group_column: str | None) -> str:
    return f"{group_column},{REPLICATES}" if group_column else REPLICATES


def titled(columns: Collection[str], titles: Sequence[str]) -> list[str]:
    """The columns that have one of these titles in any spelling, in the titles' order."""
    return [column for title in titles for column in columns if folded(column.rpartition(":")[2]) == folded(title)]


def in_library(group: str, library: str | None) -> str:
    """The name of those cells of a group that are in one fragments file."""
    return group if library is None or library in group.split(JOINT) else group + JOINT + library
