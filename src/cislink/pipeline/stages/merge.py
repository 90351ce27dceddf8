"""The files that span all samples: links.parquet, the run record, and the data from which any pair can be rescored."""

import shutil
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from cislink.elements.element_set import ElementSet
from cislink.files.atomic import link_or_copy
from cislink.files.store import load_json, save_json
from cislink.links.engine import Engine
from cislink.links.models import models_from
from cislink.pipeline.record import closing_summary, run_record
from cislink.pipeline.stages.folders import ELEMENT_SET, FACTS, SPOOLS, WEIGHTS_FROM_MAP
from cislink.pipeline.task import PUBLISHED, SUMMARY, Job
from cislink.results import layout
from cislink.results.checks.measures import HISTOGRAMS
from cislink.results.link_parquet import write_all_links
from cislink.results.multiqc import multiqc_files
from cislink.results.sample import Cohort


def run(job: Job) -> None:
    sets = {name: ElementSet(folder / ELEMENT_SET) for name, folder in zip(job.args["sets"], job.needs["elements"])}
    facts = {
        role: [load_json(folder / FACTS) for folder in job.needs[role]] for role in ("weights", "links", "checksums")
    }
    record = run_record(job.args, sets, facts, job.earlier_warnings)
    (job.out / SUMMARY).write_text(closing_summary(record), encoding="utf-8")
    if not job.args["native"]:
        return

    write_all_links(job.output(layout.ALL_LINKS), _link_parts(job, record, sets))
    for name in {sample["elements"] for sample in record["samples"].values()}:
        _keep(sets[name].folder, job.published / layout.ELEMENT_SETS / name)
    for folder, found in zip(job.needs["weights"], facts["weights"]):
        if (folder / WEIGHTS_FROM_MAP).is_dir():
            _keep(folder / WEIGHTS_FROM_MAP, job.published / layout.WEIGHTS / found["name"])
    if job.args["anndata"]:
        _write_anndata(job, record)
    if "learned_model" in job.files:
        shutil.copyfile(job.files["learned_model"], job.output(layout.LEARNED_MODEL))
    for name, text in multiqc_files(record).items():
        job.output(f"{layout.MULTIQC}/{name}").write_text(text, encoding="utf-8")
    scored = {name: found for batch in facts["links"] for name, found in batch.items()}
    save_json(job.output(HISTOGRAMS), {name: scored[name]["histograms"] for name in record["samples"]})
    save_json(job.output(layout.RUN_RECORD), record)


def _link_parts(
    job: Job, record: dict[str, Any], sets: dict[str, ElementSet]
) -> Iterator[tuple[str, str, Engine, Path]]:
    spools = {path.name: path for folder in job.needs["links"] for path in (folder / SPOOLS).glob("*")}

    @lru_cache(maxsize=1)
    def cohort(name: str) -> Cohort:
        return Cohort(ElementSet(sets[name].folder), models_from(record["models"]), [])

    for name, sample in record["samples"].items():
        for model, facts in sample["models"].items():
            yield (
                name,
                model,
                cohort(sample["elements"]).stores[facts["tss_of"]].engine,
                spools[sample["folder"]] / model,
            )


def _write_anndata(job: Job, record: dict[str, Any]) -> None:
    from cislink.results.gene_tf import write_anndata

    pattern = f"{PUBLISHED}/{layout.SAMPLES}/*/{layout.GENE_TF}"
    files = {path.parent.name: path for folder in job.needs["matrices"] for path in folder.glob(pattern)}
    write_anndata(
        job.output(layout.ALL_GENE_TF), {name: files[sample["folder"]] for name, sample in record["samples"].items()}
    )


def _keep(source: Path, target: Path) -> None:
    shutil.copytree(source, target, copy_function=link_or_copy, dirs_exist_ok=True)
