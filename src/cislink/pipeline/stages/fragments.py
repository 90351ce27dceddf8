"""Fragment files, split into each group's reads in one pass."""

import shutil

from cislink.cells.fragments import split_fragments
from cislink.elements.store import store_fragments
from cislink.files.store import save_json
from cislink.pipeline.stages.cell_groups import depth_facts, labels_of
from cislink.pipeline.stages.folders import FACTS, READS
from cislink.pipeline.task import Job


def run(job: Job) -> None:
    paths = [(job.files[f"fragments {at}"], job.files[f"cells {at}"]) for at in range(job.args["files"])]
    labels = {table: labels_of(table, job.args["group_column"]) for _, table in paths}
    split = split_fragments([(path, labels[table]) for path, table in paths], job.out / "split", job.threads)
    folders = job.args["folders"]
    for group in split.groups:
        store_fragments(split.chunks(group), job.out / READS / folders[group])
    shutil.rmtree(job.out / "split")
    depths = {group: depth_facts(*counts) for group, *counts in zip(split.groups, split.cells, split.fragments)}
    save_json(job.out / FACTS, depths)
