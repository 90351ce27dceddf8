"""Which per-sample files a run writes. By default it skips those that could fill a disk, since none holds anything
that the other results cannot give."""

from dataclasses import replace

from cislink.base.progress import warn
from cislink.pipeline.plan import Plan
from cislink.pipeline.settings import Settings

# Both are reached at nearly 300 human samples, so that only runs of metacells lose these files.
MOST_MATRIX_BYTES, MOST_TABLE_BYTES = 50e9, 10e9
# The compressed text of one gene's links under one model, in a human genome.
_LINK_BYTES = 200


def within_disk(plan: Plan, settings: Settings, samples: int, genes: int, motifs: int) -> Plan:
    matrices, tables = samples * genes * motifs * 4, samples * genes * len(plan.models) * _LINK_BYTES
    if settings.gene_tf is None and matrices > MOST_MATRIX_BYTES and "stare" not in settings.export:
        warn(
            f"The gene-TF matrices could take {matrices / 1e9:,.0f} GB, so they were not written. The analyses, "
            "`cislink export gene-tf` and the Python API compute them when needed. To write them all, add --gene-tf."
        )
        plan = replace(plan, gene_tf=False)
    if settings.link_tables is None and tables > MOST_TABLE_BYTES:
        warn(
            f"The samples' link tables could take {tables / 1e9:,.0f} GB, so they were not written. All links are in "
            "links.parquet. To write the tables too, add --link-tables."
        )
        plan = replace(plan, link_tables=False)
    return plan
