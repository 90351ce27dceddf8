"""Opening a finished results folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from cislink.base.errors import InputError, examples, require_known
from cislink.elements.element_set import ElementSet
from cislink.files.store import load_json, load_parquet, map_arrays, scan_parquet
from cislink.links.models import models_from
from cislink.links.table import LINK_COLUMNS
from cislink.results import file_names
from cislink.results.affinity_store import ElementAffinities
from cislink.results.gene_regions import gene_regions, genes_with_regions, summed_affinities
from cislink.results.sample import Cohort, Sample
from cislink.tfs.assignment import Assignment


class FinishedRun:
    """What a run wrote. `run` is its record, pipeline_info/run.json, which docs/output.md describes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / file_names.RUN_RECORD).is_file():
            raise InputError("this is not the folder of a finished cislink run. Give the run's --outdir.", folder)
        self.run: dict[str, Any] = load_json(folder / file_names.RUN_RECORD)
        if self.run["format_version"] > file_names.FORMAT_VERSION:
            raise InputError(
                f"these results are from a newer cislink ({self.run['versions']['cislink']}). Upgrade.", folder
            )
        self.samples: list[str] = list(self.run["samples"])
        self._cohort: tuple[tuple[str, str], Cohort] | None = None

    @property
    def models(self) -> list[str]:
        """The models that have links, which include `learned` if the run applied one."""
        return list(self.run["samples"][self.samples[0]]["models"])

    def record(self, sample: str) -> dict[str, Any]:
        require_known(sample, self.run["samples"], "sample", self.folder)
        return self.run["samples"][sample]

    def model_named(self, name: str) -> str:
        """One of `models`, given in any letter case."""
        if name.casefold() not in self.models:
            problem = f"the model '{name}' was not run; these results have {examples(self.models)}."
            raise InputError(f"{problem} Run it with --models.", self.folder)
        return name.casefold()

    def sample(self, name: str) -> Sample:
        """The sample's elements and genes, and all its pairs, whatever their score."""
        record = self.record(name)
        key = record["elements"], record["weights"]
        if self._cohort is None or self._cohort[0] != key:
            element_set = ElementSet(self.folder / file_names.ELEMENT_SETS / key[0])
            weights = self.folder / file_names.WEIGHTS / key[1]
            self._cohort = key, Cohort(element_set, models_from(self.run["models"]), [weights])
        thresholds = {model: facts["threshold"] for model, facts in record["models"].items()}
        return Sample(name, self._cohort[1], thresholds, self.run["settings"]["only_expressed_genes"])

    def scan_links(self, samples: Sequence[str] | None = None, model: str | None = None) -> pl.LazyFrame:
        """The links that passed their threshold: `sample`, `model` and the link columns."""
        links = scan_parquet(self.folder / file_names.ALL_LINKS).select("sample", "model", *LINK_COLUMNS)
        if samples is not None:
            for sample in samples:
                self.record(sample)
            links = links.filter(pl.col("sample").is_in(list(samples)))
        return links if model is None else links.filter(pl.col("model") == self.model_named(model))

    def sample_folder(self, sample: str) -> Path:
        return self.folder / file_names.SAMPLES / self.record(sample)["folder"]

    def gene_table(self, sample: str) -> pl.DataFrame:
        """genes.tsv.gz: every gene with its link counts, its region features, or the reason why it has no link."""
        text = dict.fromkeys(("gene_id", "gene_name", "chrom", "strand", "gene_type"), pl.String)
        data = (self.sample_folder(sample) / file_names.GENES).read_bytes()
        return pl.read_csv(data, separator="\t", quote_char=None, schema_overrides=text, infer_schema_length=None)

    def has_affinities(self, sample: str) -> bool:
        return self.record(sample)["elements"] in self.run.get("tfs", {}).get("elements", ())

    def affinities(self, sample: str) -> ElementAffinities:
        """Each motif's affinity for each of the sample's elements."""
        if not self.has_affinities(sample):
            cause = "come from a release that kept none" if self.has_gene_tf(sample) else "were made without motifs"
            raise InputError(
                f"this needs the elements' TF affinities, but these results {cause}. "
                "Run again with --fasta and --motifs.",
                self.folder,
            )
        return ElementAffinities(self.folder / file_names.AFFINITIES / self.record(sample)["elements"])

    def gene_regions(self, sample: str) -> Assignment:
        """The weight of each element for each gene in the sample's gene-TF matrix. Needs `has_affinities`."""
        record, settings, tfs = self.record(sample), self.run["settings"], self.run["tfs"]
        given = self.folder / file_names.GIVEN_LINKS / record["folder"]
        links = Assignment(**map_arrays(given)) if settings["links"] else None
        unsequenced = tfs["elements"][record["elements"]]["unsequenced"]
        return gene_regions(
            self.sample(sample), tfs["mode"], settings["tf_window"], settings["tf_decay"], unsequenced, links
        )

    def has_gene_tf(self, sample: str) -> bool:
        return self.has_affinities(sample) or (self.sample_folder(sample) / file_names.GENE_TF).is_file()

    def gene_tf(self, sample: str) -> pl.DataFrame:
        """`gene_id`, then one column a motif, for the genes that have any region. Computed if the run wrote none."""
        if not self.has_gene_tf(sample):
            raise InputError("these results have no gene-TF matrix. Run again with --fasta and --motifs.", self.folder)
        if (path := self.sample_folder(sample) / file_names.GENE_TF).is_file():
            return load_parquet(path)
        assignment, affinities = self.gene_regions(sample), self.affinities(sample)
        gene_ids = self.sample(sample).cohort.landscape.genes["gene_id"][genes_with_regions(assignment)]
        matrix = pl.from_numpy(summed_affinities(assignment, affinities), affinities.names, orient="row")
        return matrix.insert_column(0, gene_ids)
