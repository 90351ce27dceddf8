"""The Open Targets Platform's credible sets: Parquet files in which each row holds a list of variants."""

from pathlib import Path

import polars as pl

from cislink.analysis.variants.variant_files import with_ids
from cislink.files.store import scan_parquet
from cislink.files.tables import Table
from cislink.files.text import reading, require_whole

ASSEMBLY = "hg38"


def read_open_targets(path: Path) -> Table | None:
    """A row for each variant of each set, or None if this is another kind of file."""
    if not require_whole(path).startswith(b"PAR1"):
        return None
    with reading(path, pl.exceptions.PolarsError):
        sets = scan_parquet(path)
        schema = sets.collect_schema()
        locus = schema.get("locus")
        if not (isinstance(locus, pl.List) and isinstance(locus.inner, pl.Struct) and "variantId" in schema):
            return None
        # A set's own variant, position and statistics are those of its lead variant.
        of_lead = {"chromosome", "position", *(field.name for field in locus.inner.fields)}
        plain = [name for name, kind in schema.items() if not kind.is_nested()]
        sets = sets.select(
            *(pl.col(name).alias(f"lead_{name}" if name in of_lead else name) for name in plain), "locus"
        )
        cells = sets.explode("locus").unnest("locus").collect()
    return with_ids(path, cells.with_columns(pl.coalesce("variantId", "lead_variantId")), "variantId")
