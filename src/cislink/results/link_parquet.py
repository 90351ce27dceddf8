"""links.parquet: the links of all samples and models in one file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from cislink.elements.classes import CLASSES
from cislink.links.engine import Engine
from cislink.links.geometry import shown_tss
from cislink.links.scores import NO_LINKS, Links
from cislink.links.table import CONTACT_SOURCES, LINK_COLUMNS

ROWS_PER_GROUP = 1 << 20
# Where each link's element and gene are in the sample's element set.
ROW_NUMBERS = ("element_row", "gene_row")
_POSITIONS = ("start", "end", "tss")
_TEXT = ("sample", "model", "chrom", "gene_id", "gene_name", "class", "contact_source")


def spool_links(folder: Path, links: Links) -> None:
    """Keep links, column by column, until the final merge."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, column in links._asdict().items():
        with (folder / name).open("ab") as file:
            file.write(np.ascontiguousarray(column).data)


def spooled_links(folder: Path) -> Links:
    def column(name: str, kind: np.dtype) -> np.ndarray:
        return np.asarray(np.memmap(folder / name, kind, "r")) if (folder / name).stat().st_size else np.empty(0, kind)

    return Links(*(column(name, empty.dtype) for name, empty in NO_LINKS._asdict().items()))


def write_all_links(path: Path, parts: Iterable[tuple[str, str, Engine, Path]]) -> None:
    """`parts` gives the sample, the model's name, its engine and the spool."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def as_arrow(column: np.ndarray | tuple[pl.Series, np.ndarray]) -> pa.Array:
        # Through polars, because pyarrow's own conversion of numpy arrays imports pandas.
        if isinstance(column, np.ndarray):
            return pl.Series(column).to_arrow()
        codes = as_arrow(column[1].astype(np.int32, copy=False))
        return pa.DictionaryArray.from_arrays(codes, column[0].to_arrow().cast(pa.string()), safe=False)

    kinds = dict.fromkeys(_TEXT, pa.dictionary(pa.int32(), pa.string())) | {"self_promoter": pa.bool_()}
    kinds |= dict.fromkeys(_POSITIONS, pa.int64()) | dict.fromkeys(ROW_NUMBERS, pa.int32())
    names = "sample", "model", *LINK_COLUMNS, *ROW_NUMBERS
    schema = pa.schema(pa.field(name, kinds.get(name, pa.float32()), nullable=False) for name in names)
    options = {
        "use_dictionary": list(_TEXT),
        "compression": "zstd",
        "compression_level": 1,
        "write_statistics": ["sample", "model"],
        "write_batch_size": 1 << 16,
    }
    with path.open("wb") as file, pq.ParquetWriter(file, schema, store_schema=False, **options) as writer:
        for sample, model, engine, spool in parts:
            links = spooled_links(spool)
            for start in range(0, len(links.gene), ROWS_PER_GROUP):
                columns = _columns(sample, model, engine, links.where(slice(start, start + ROWS_PER_GROUP)))
                writer.write_batch(
                    pa.RecordBatch.from_arrays([as_arrow(columns[name]) for name in schema.names], schema=schema)
                )


def _columns(
    sample: str, model: str, engine: Engine, links: Links
) -> dict[str, np.ndarray | tuple[pl.Series, np.ndarray]]:
    """Numbers as arrays; text as the distinct values and each row's number among them."""
    landscape, element, same = engine.landscape, links.element, np.zeros(len(links.gene), np.int32)
    elements, genes = landscape.elements, landscape.genes
    return links._asdict() | {
        "sample": (pl.Series([sample]), same),
        "model": (pl.Series([model]), same),
        "chrom": (pl.Series(landscape.chromosomes), landscape.element_chromosomes[element]),
        "start": elements["start"].to_numpy()[element],
        "end": elements["end"].to_numpy()[element],
        "gene_id": (genes["gene_id"], links.gene),
        "gene_name": (landscape.gene_names[0], landscape.gene_names[1][links.gene]),
        "tss": shown_tss(genes, engine.model)[links.gene],
        "class": (pl.Series(CLASSES), landscape.element_classes[element]),
        "contact_source": (pl.Series(CONTACT_SOURCES), links.from_map),
        "element_row": element,
        "gene_row": links.gene,
    }
