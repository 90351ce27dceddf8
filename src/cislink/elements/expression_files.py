"""The layouts in which expression comes, read into one: a row a gene or transcript, and a column a sample."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from cislink.base import limits
from cislink.base.errors import InputError, examples
from cislink.elements.sample_columns import distinct_titles, holds_numbers, is_descriptive, without_file_parts
from cislink.files.frames import places_in
from cislink.files.kinds import Column, Positional, TableKind, Titled, find_layout, is_filled, is_word
from cislink.files.layout import Layout, Row, folded, is_number
from cislink.files.tables import MISSING, stream_table, within_limit
from cislink.files.text import lines

_GENE = (
    *("gene_id", "ensembl_gene_id", "ensembl_id", "ensembl", "gene", "name", "gene_name", "symbol", "gene_symbol"),
    *("hgnc_symbol", "external_gene_name", "genes", "names", "feature", "features"),
)
_TRANSCRIPT = (
    *("transcript_id", "ensembl_transcript_id", "transcript", "target_id", "tx", "tx_id", "isoform_id", "t_name"),
    "tracking_id",
)
_SAMPLE = "sample", "sample_name", "sample_id", "cell_type", "tissue", "cell_line", "cluster", "condition", "group"
_LENGTH = "effective_length", "eff_length", "length", "gene_length"
# Of several measures of one sample, the first of these is used.
_UNITS = "TPM", "tpm_unstranded", "nTPM", "FPKM", "RPKM", "CPM", "nCPM", "expected_count", "est_counts", "NumReads"
# STAR's and htseq-count's totals of the reads that no gene got.
_NO_GENE = (
    r"^(N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|_*(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique))$"
)
_STRANDED_SHARE = 0.8


def _is_name(text: str) -> bool:
    """Entrez's IDs are whole numbers."""
    return is_word(text) or text.isdecimal()


def _has_a_value(row: Row) -> bool:
    return any(map(is_number, row[1:])) or (len(row) > 1 and all(text.lower() in MISSING for text in row[1:]))


_EXPRESSION = TableKind(
    "rows with a gene's name and its expression",
    {"name": Column((*_GENE, *_TRANSCRIPT, "id"), is_filled)},
    [
        Titled("GCT", ("Name", "Description")),
        Titled("GCT", ("id", "Description")),
        Titled("featureCounts", ("Geneid", "Chr", "Start", "End", "Strand", "Length")),
        Titled(
            "a test of differential expression",
            ("baseMean", "log2FoldChange"),
            refusal="Give each sample's TPM or read counts.",
        ),
        Positional(
            "names after numbers",
            (is_number, is_word, is_number),
            {"name": 1},
            proof=lambda row: row[1].lower() not in MISSING,
        ),
        Positional("names first", (_is_name,), {"name": 0}, proof=_has_a_value),
    ],
)


@dataclass(frozen=True)
class Measurements:
    """`values` has each sample's column by its name, with NaN for what is missing."""

    path: Path
    names: pl.Series
    values: dict[str, np.ndarray]
    # Where the rows are transcripts and the file says so, each one's gene.
    genes: pl.Series | None
    lengths: np.ndarray | None
    # The title above the values of a long table, whose samples are in a column of their own.
    unit: str | None
    from_counting_tool: bool


def read_measurements(path: Path) -> Measurements:
    layout = _layout(path).with_rows(_EXPRESSION.expected)
    gene, transcript, length = layout.roles["name"], layout.find(*_TRANSCRIPT), layout.find(*_LENGTH)
    name = gene if transcript is None else transcript
    if length is not None and not holds_numbers(layout, length):  # Cufflinks gives genes the length "-".
        length = None
    columns = range(layout.roles.get("first value", 0), layout.width)
    others = [at for at in columns if at not in (gene, name) and not _numbers_rows(layout, at)]
    numeric = [at for at in others if holds_numbers(layout, at) and not is_descriptive(layout.title(at))]
    labels = _label_columns(layout, others, numeric)
    texts, numbers = _read_columns(layout, [gene, name, *labels], [*_measures(layout, numeric), length])

    is_gene = ~texts[str(name)].str.contains(_NO_GENE).to_numpy()
    counted = layout.format == "featureCounts" or not is_gene.all()
    if not is_gene.all():
        texts, numbers = texts.filter(is_gene), {at: values[is_gene] for at, values in numbers.items()}
    lengths = None if length is None else numbers.pop(length)
    if layout.first_row[0] == "N_unmapped" and list(numbers) == [1, 2, 3]:
        numbers = _of_the_right_strand(numbers)

    label = _label_of_long_table(layout, texts, name, labels)
    rows: slice | np.ndarray
    if label is None:
        rows, unit, values = slice(None), None, dict(zip(_sample_names(layout, list(numbers)), numbers.values()))
    else:
        numbers.pop(label, None)
        rows, values = _widened(layout, texts[str(name)], texts[str(label)], numbers)
        unit = layout.title(next(iter(numbers)))
    names = texts[str(name)][rows]
    genes = _genes_in_names(names) if name == gene else texts[str(gene)][rows]
    return Measurements(path, names, values, genes, None if lengths is None else lengths[rows], unit, counted)


def _layout(path: Path) -> Layout:
    """GCT 1.3 says in its second line how many columns describe the genes, and how many rows the samples."""
    opening = "\n".join(text for _, text in islice(lines(path), 2))
    sizes = re.match(r"#1\.3\W*\n\d+\s+\d+\s+(\d{1,4})\s+(\d{1,4})", opening)
    if not sizes:
        return find_layout(path, _EXPRESSION)
    layout, columns, skipped = find_layout(path, _EXPRESSION, from_line=3), int(sizes[1]), int(sizes[2])
    rows, roles = layout.rows[skipped:], {"name": 0, "first value": 1 + columns}
    return replace(layout, first_line=layout.first_line + skipped, rows=rows, roles=roles)


def _numbers_rows(layout: Layout, column: int) -> bool:
    """Untitled numbers before the names are row numbers or further IDs."""
    return column < layout.roles["name"] and folded(layout.title(column)) in ("", "x")


def _label_columns(layout: Layout, others: list[int], numeric: list[int]) -> list[int]:
    """The columns that could name each row's sample, the likeliest first."""
    titled = [at for title in _SAMPLE for at in others if folded(layout.title(at)) == folded(title)]
    words = [at for at in others if at not in numeric and not is_descriptive(layout.title(at))]
    return list(dict.fromkeys([*titled, *words]))


def _measures(layout: Layout, numeric: list[int]) -> list[int]:
    """The one column with the best unit; else those whose titles end in TPM, if any do; else all."""
    unit = layout.find(*_UNITS)
    if unit is not None:
        return [unit]
    if not numeric:
        raise InputError("there is no column of numbers beside the genes' names.", layout.path)
    limits.require(len(numeric), limits.SAMPLES, "columns of values", layout.path)
    in_tpm = [at for at in numeric if re.search(r"[\W_]TPM$", layout.title(at), re.I)]
    return in_tpm if in_tpm else numeric


def _read_columns(
    layout: Layout, of_text: list[int], of_numbers: list[int | None]
) -> tuple[pl.DataFrame, dict[int, np.ndarray]]:
    numbers: dict[int, list[np.ndarray]] = {at: [] for at in of_numbers if at is not None}
    types = dict.fromkeys(numbers.keys() - set(of_text), pl.Float64)
    most_rows = min(limits.EXPRESSION_ROWS, limits.EXPRESSION_VALUES // len(numbers))
    texts = []
    for piece in within_limit(stream_table(layout, [*of_text, *numbers], types), most_rows, "rows of expression"):
        piece = piece.without_total(of_text[1])
        texts.append(pl.DataFrame({str(at): piece.text(at, required=at == of_text[1]) for at in of_text}))
        for at, pieces in numbers.items():
            pieces.append(piece.numbers(at, missing=True))
            piece.refuse_thousands_points(at, pieces[-1])
            piece.refuse(pieces[-1] < 0, at, "TPM or a read count of 0 or more, not a logarithm or a scaled value")
    return pl.concat(texts), {at: np.concatenate(numbers.pop(at)) for at in list(numbers)}


def _of_the_right_strand(counts: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """STAR counts the reads of both strands, of the first and of the second. A stranded library has most on one."""
    first, second = np.nansum(counts[2]), np.nansum(counts[3])
    if max(first, second) < _STRANDED_SHARE * (first + second):
        return {1: counts[1]}
    return {1: counts[2 if first > second else 3]}


def _mostly_repeat(keys: pl.DataFrame) -> bool:
    """A few symbols repeat in any table, because several genes share them."""
    repeated = keys.filter(keys.is_duplicated()).n_unique()
    return 2 * repeated > keys.n_unique()


def _label_of_long_table(layout: Layout, texts: pl.DataFrame, name: int, labels: list[int]) -> int | None:
    """The column that tells a gene's rows apart, if genes have several. IDs tell them apart too, but do not repeat."""
    if not _mostly_repeat(texts.select(str(name))):
        return None
    for label in labels:
        is_sample = folded(layout.title(label)) in map(folded, _SAMPLE) or _mostly_repeat(texts.select(str(label)))
        if is_sample and not _mostly_repeat(texts.select(str(name), str(label))):
            return label
    repeated = texts[str(name)].filter(texts[str(name)].is_duplicated()).unique(maintain_order=True)
    if len(repeated) == 1 and len(texts) == 2:
        return None
    raise InputError(
        f"most genes have several rows ({examples(repeated, 3)}), and no one column tells those apart. Give each gene "
        "one row, or add a column `sample` or `transcript_id`.",
        layout.path,
    )


def _widened(
    layout: Layout, names: pl.Series, samples: pl.Series, numbers: dict[int, np.ndarray]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each name's first row, and each sample's values in that order."""
    if len(numbers) != 1:
        found = examples(layout.describe(at) for at in numbers)
        raise InputError(
            f"a table with a row for each gene and sample needs one column of values, not {found}.", layout.path
        )
    firsts, titles = names.arg_unique().to_numpy(), samples.unique(maintain_order=True)
    limits.require(len(titles), limits.SAMPLES, "samples", layout.path)
    limits.require(len(titles) * len(firsts), limits.EXPRESSION_VALUES, "samples times genes", layout.path)
    values = np.full((len(titles), len(firsts)), np.nan)
    np.fmax.at(values, (places_in(titles, samples), places_in(names[firsts], names)), next(iter(numbers.values())))
    return firsts, dict(zip(titles, values))


def _sample_names(layout: Layout, columns: list[int]) -> list[str]:
    unnamed = ["expression", *(f"expression_{number + 2}" for number in range(len(columns)))]
    return without_file_parts(distinct_titles(layout, columns, unnamed))


def _genes_in_names(names: pl.Series) -> pl.Series | None:
    """GENCODE's transcript sequences are named transcript|gene|..., and salmon and kallisto keep that."""
    genes = names.str.extract(r"^ENS[A-Z]*T\d[^|]*\|(ENS[A-Z]*G\d[^|]*)")
    return None if genes.null_count() == len(genes) else genes.fill_null(names)
