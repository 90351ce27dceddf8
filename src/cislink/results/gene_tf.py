"""Gene-TF matrices as Parquet, and all of them as one AnnData file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.frames import places_in
from cislink.files.store import load_parquet

_ROWS_IN_CACHE = 128


def write_gene_tf(path: Path, gene_ids: pl.Series, motifs: Sequence[str], matrix: np.ndarray) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    by_motif = np.empty(matrix.shape[::-1], np.float32)
    for start in range(0, len(matrix), _ROWS_IN_CACHE):
        by_motif[:, start : start + _ROWS_IN_CACHE] = matrix[start : start + _ROWS_IN_CACHE].T
    columns = [pa.Array.from_buffers(pa.float32(), len(row), [None, pa.py_buffer(row)]) for row in by_motif]
    fields = [pa.field("gene_id", pa.string()), *(pa.field(motif, pa.float32(), nullable=False) for motif in motifs)]
    batch = pa.RecordBatch.from_arrays([gene_ids.to_arrow().cast(pa.string()), *columns], schema=pa.schema(fields))
    # Affinities hardly compress, and trying would take longer than computing them.
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False, "store_schema": False}
    with path.open("wb") as file, pq.ParquetWriter(file, batch.schema, **options) as writer:
        writer.write_batch(batch)


def write_anndata(path: Path, matrices: Mapping[str, Path], symbols: pl.DataFrame) -> None:
    """One observation per sample and gene, and one variable per motif. Only one sample is in memory at a time.

    `symbols` has the `gene_name` of each `gene_id`.
    """
    import h5py
    import pandas as pd
    from anndata.io import write_elem

    genes = {
        sample: load_parquet(file, ["gene_id"])["gene_id"].cast(pl.Categorical) for sample, file in matrices.items()
    }
    sizes, motifs = [len(ids) for ids in genes.values()], load_parquet(next(iter(matrices.values()))).columns[1:]
    gene_ids = pl.concat(genes.values())
    distinct = gene_ids.unique().cast(pl.String).sort()
    codes = {
        "sample": np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
        "gene_id": places_in(distinct, gene_ids),
    }
    names, of_gene = np.unique(distinct.replace_strict(*symbols["gene_id", "gene_name"]).to_list(), return_inverse=True)
    codes["gene_name"] = of_gene[codes["gene_id"]]
    with h5py.File(path, "w") as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        write_elem(file, "var", pd.DataFrame(index=pd.Index(motifs, dtype=object)))
        obs = file.create_group("obs")
        obs.attrs.update(
            {"encoding-type": "dataframe", "encoding-version": "0.2.0", "_index": "_index", "column-order": list(codes)}
        )
        for name, categories in zip(codes, (list(genes), distinct.to_list(), names.tolist())):
            write_elem(obs, name, pd.Categorical.from_codes(codes[name], pd.Index(categories, dtype=object)))
        index = obs.create_dataset("_index", (sum(sizes),), h5py.string_dtype())
        index.attrs.update({"encoding-type": "string-array", "encoding-version": "0.2.0"})
        values = file.create_dataset("X", (sum(sizes), len(motifs)), np.float32)
        values.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for (sample, source), end, size in zip(matrices.items(), np.cumsum(sizes), sizes):
            table = load_parquet(source)
            values[end - size : end] = table.drop("gene_id").to_numpy(order="c")
            index[end - size : end] = (f"{sample}:" + table["gene_id"]).to_numpy()
