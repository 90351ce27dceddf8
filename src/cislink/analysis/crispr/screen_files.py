"""Reading a screen's tested element-gene pairs, in ENCODE's columns or the ABC authors' earlier ones."""

from pathlib import Path

import polars as pl

from cislink.analysis.crispr.screen import Screen, matched_screen
from cislink.analysis.placement import require_on_assembly, run_assembly
from cislink.base.errors import InputError, examples, require_known
from cislink.files.kinds import Column, TableKind, find_layout, is_filled
from cislink.files.layout import is_number
from cislink.files.tables import MISSING, Table, read_table
from cislink.genome.assemblies import Assembly
from cislink.genome.bed import intervals_of

_SYMBOL = ("measuredGeneSymbol", "TargetGene", "gene_name", "gene")
_ID = ("measuredGeneEnsemblId", "gene_id")
_SCREEN = TableKind(
    "ENCODE's columns chrom, chromStart, chromEnd, measuredGeneSymbol and Regulated",
    {
        "chrom": Column(("chrom", "chr"), is_filled),
        "start": Column(("chromStart", "start"), is_number),
        "end": Column(("chromEnd", "end"), is_number),
        "gene": Column((*_SYMBOL, *_ID)),
        "regulated": Column(("Regulated",)),
        "symbol": Column(_SYMBOL, required=False),
        "id": Column(_ID, required=False),
        "valid": Column(("ValidConnection", "IncludeInModel"), required=False),
        "cell type": Column(("CellType",), required=False),
        "effect": Column(("EffectSize", "PctChange"), required=False),
        "tss": Column(("startTSS", "TargetGeneTSS", "tss"), required=False),
    },
)
_TRUE, _FALSE = ["true", "t", "yes", "1", "1.0"], ["false", "f", "no", "0", "0.0"]


def read_screen(
    path: Path, genes: pl.DataFrame, cell_type: str | None = None, assembly: Assembly | None = None
) -> Screen:
    """The valid pairs of a file, matched to a gene table."""
    layout = find_layout(path, _SCREEN).with_rows("tested pairs")
    whole = read_table(layout, layout.roles)
    chosen = _of_cell_type(whole, cell_type)
    table = chosen.where(_words(chosen, "valid").is_in(_TRUE)) if "valid" in layout.roles else chosen
    words = _words(table, "regulated")
    table.refuse(~words.is_in([*_TRUE, *_FALSE, *MISSING]), "regulated", "TRUE or FALSE")
    left_out = {
        "another cell type": len(whole) - len(chosen),
        "not a valid connection": len(chosen) - len(table),
        "no label": int(words.is_in(MISSING).sum()),
    }
    table = table.where(~words.is_in(MISSING))
    if not len(table):
        raise InputError(f"none of the {len(chosen):,} rows is a valid connection with a label.", path)
    pairs = intervals_of(table).with_columns(
        symbol=table.optional_text("symbol"),
        id=table.optional_text("id"),
        regulated=_words(table, "regulated").is_in(_TRUE),
        effect=table.optional_numbers("effect"),
        tss=table.optional_numbers("tss"),
    )
    screen = matched_screen(path, pairs, genes, left_out)
    require_on_assembly(path, screen.pairs, run_assembly(genes, assembly))
    return screen


def _of_cell_type(table: Table, wanted: str | None) -> Table:
    types, path = table.optional_text("cell type"), table.layout.path
    known = sorted(set(types) - {""})
    if wanted is None and len(known) > 1:
        raise InputError(
            f"these pairs are from several cell types ({examples(known)}). "
            "Keep the rows of one, or name it with --cell-type where the command has that option.",
            path,
        )
    if wanted is None:
        return table
    require_known(wanted, known, "CellType", path)
    return table.where(types == wanted)


def _words(table: Table, role: str) -> pl.Series:
    return table.optional_text(role).str.to_lowercase()
