"""Running the pipeline, and working with its results folder."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
import polars as pl

from cislink.api.frames import FilePath, intervals_from
from cislink.base.errors import InputError, examples, require_known
from cislink.base.progress import say, warn
from cislink.genome.gene_names import named_genes
from cislink.links.table import LINK_COLUMNS
from cislink.predictors.opening import open_model
from cislink.results import folder as stored

if TYPE_CHECKING:
    from anndata import AnnData
    from matplotlib.figure import Figure

Tables = dict[str, pd.DataFrame]
FilePaths = FilePath | Sequence[FilePath]
_VARIANT_FILES = ("annotation", "chain", "gene_list", "background", "fasta", "motifs")
Names = str | Sequence[str] | None


class Results:
    """A finished run. `sample` may be left out where there is only one.

    Each analysis returns the tables that its command writes, by name. With `outdir` it writes them too, with the plots.
    """

    def __init__(self, folder: FilePath) -> None:
        self._stored = stored.FinishedRun(Path(folder))
        self.folder, self.samples, self.models = self._stored.folder, self._stored.samples, self._stored.models
        self.record: dict[str, Any] = self._stored.run

    def __repr__(self) -> str:
        return f"<cislink results in {self.folder}: samples {examples(self.samples)}; models {examples(self.models)}>"

    def links(self, samples: Names = None, model: str | None = None) -> pd.DataFrame:
        """The links that passed their threshold, with `sample` and `model`."""
        links = self._stored.scan_links(_listed(samples), model)
        return links.cast({"sample": pl.Enum(self.samples), "model": pl.Enum(self.models)}).collect().to_pandas()

    def pairs(self, sample: str | None = None, model: str = "gabc", genes: Names = None) -> pd.DataFrame:
        """Every candidate pair of these genes (symbols or IDs; default: all), whatever its score, with `linked`."""
        own, rows = self._stored.sample(self._one(sample)), None
        if genes is not None:
            names = pl.Series(_listed(genes), dtype=pl.String).unique()
            wanted, matched = named_genes(names, own.genes)
            if matched < len(names):
                raise InputError(
                    f"only {matched} of these {len(names)} names are genes of this run: {examples(names)}."
                )
            rows = wanted.nonzero()[0]
        return open_model(self._stored, own, model).table(rows).select(*LINK_COLUMNS, "linked").to_pandas()

    def strength(self, pairs: pd.DataFrame, samples: Names = None, model: str | None = None) -> pd.DataFrame:
        """Each sample's strength and score for pairs with `chrom`, `start`, `end` and `gene_id`, linked or not."""
        from cislink.analysis.strength.strengths import Strengths

        kinds = {"chrom": str, "start": "int64", "end": "int64", "gene_id": str}
        if lacking := [name for name in kinds if name not in pairs]:
            raise InputError(f"the pairs need the columns {', '.join(kinds)}, but lack {examples(lacking)}.")
        given = pl.from_pandas(pairs[list(kinds)].astype(kinds))
        values = Strengths(self._stored, _listed(samples)).table(given, model)
        return given[values["pair"]].hstack(values.drop("pair")).to_pandas()

    def elements(self, sample: str | None = None) -> pd.DataFrame:
        """The sample's elements, with their class and activity."""
        return self._stored.sample(self._one(sample)).elements.to_pandas()

    def genes(self, sample: str | None = None) -> pd.DataFrame:
        """Every gene, with its number of links or the reason why it has none."""
        return self._stored.gene_table(self._one(sample)).to_pandas()

    def gene_tf(self, sample: str | None = None, *, symbols: bool = False) -> pd.DataFrame:
        """The gene-TF matrix, indexed by gene_id or by symbol. It is computed now if the run did not write it."""
        matrix = self._stored.gene_tf(self._one(sample)).to_pandas().set_index("gene_id")
        if symbols:
            genes = self._stored.sample(self._one(sample)).genes
            return matrix.rename(index=dict(genes["gene_id", "gene_name"].rows())).rename_axis("gene_name")
        return matrix

    def to_anndata(self, by: Literal["genes", "tfs", "elements"] = "genes", samples: Names = None) -> "AnnData":
        """Samples by genes, by TFs or by elements, as `cislink export anndata` writes them."""
        from cislink.interop.sample_matrices import SampleMatrices

        require_known(by, ("genes", "tfs", "elements"), "matrix by")
        return getattr(SampleMatrices(self._stored, _listed(samples)), by)()

    def explain(self, gene: str, samples: Names = None, model: str | None = None) -> pd.DataFrame:
        """A gene's elements, and why each is linked or not."""
        from cislink.report.explain import explain_gene

        return explain_gene(self._stored, gene, _listed(samples), model).to_pandas()

    def plot(
        self,
        gene: str,
        samples: Names = None,
        model: str | None = None,
        reach: int | None = None,
        *,
        variants: FilePath | None = None,
        tracks: FilePaths | Mapping[str, FilePath | pd.DataFrame] = (),
        chain: FilePath | None = None,
    ) -> "Figure":
        """The locus of a gene, a region or a variant, with one lane per sample. `tracks` are BED files or tables."""
        from cislink.report.figures.locus import locus_figure
        from cislink.report.locus_view import locus_of

        shown = {name: _track(own) for name, own in tracks.items()} if isinstance(tracks, Mapping) else _paths(tracks)
        locus = locus_of(self._stored, gene, _listed(samples), model, reach, _path(variants), shown, _path(chain))
        return locus_figure(locus)

    def compare(
        self,
        gene_sets: FilePath | None = None,
        *,
        expression: FilePath | None = None,
        model: str | None = None,
        samples: Names = None,
        outdir: FilePath | None = None,
    ) -> Tables:
        """What the samples share and what sets each apart, as `cislink compare`."""
        from cislink.analysis.compare.comparison import compare_samples
        from cislink.commands import compare

        options = {"expression": _path(expression), "model": model, "samples": _listed(samples)}
        return self._analyse(compare_samples, compare.run, outdir, _path(gene_sets), **options)

    def contrast(
        self,
        *contrasts: str,
        design: FilePath | None = None,
        covariates: Names = None,
        model: str | None = None,
        outdir: FilePath | None = None,
    ) -> Tables:
        """What changes between conditions, as `cislink contrast`. Each contrast is written as "KO:CONTROL"."""
        from cislink.commands.contrast import run

        names = _listed(covariates)
        adjusted = None if names is None else ",".join(names if names else ["none"])
        found = run(self._stored, _path(outdir), _path(design), contrasts=contrasts, covariates=adjusted, model=model)
        return _tables(found, tell=outdir is None)

    def network(self, sample: str | None = None, *, expression: FilePath | None = None, **options: Any) -> Tables:
        """One sample's `triplets` and `network`, as `cislink network`. Options: `model` and `top_percent`."""
        from cislink.analysis.tfs.network import Networks

        found = Networks(self._stored, expression=_path(expression), **options).of(self._one(sample))
        return {"triplets": _plain(found.triplets), "network": _plain(found.network)}

    def variants(self, variants: FilePaths, *, outdir: FilePath | None = None, **options: Any) -> Tables:
        """From variants to genes, cell types and motifs. The options are those of `cislink variants`."""
        return _variants(self._stored, variants, outdir, options)

    def benchmark_eqtl(
        self, *eqtls: FilePath, samples: Names = None, outdir: FilePath | None = None, **options: Any
    ) -> Tables:
        """As `cislink benchmark eqtl`. Options: `tissues`, `min_probability`, `top` and `coaccessibility`."""
        from cislink.analysis.eqtl.recall import EqtlOptions, eqtl_recall
        from cislink.commands.eqtl import run

        options["coaccessibility"] = _path(options.get("coaccessibility"))
        chosen = EqtlOptions(**options)
        return self._analyse(eqtl_recall, run, outdir, list(map(Path, eqtls)), options=chosen, samples=_listed(samples))

    def benchmark_crispr(
        self,
        labels: FilePath,
        *,
        samples: Names = None,
        scores: Mapping[str, FilePath] | None = None,
        outdir: FilePath | None = None,
        **options: Any,
    ) -> Tables:
        """As `cislink benchmark crispr`. Options: `cell_type`, `allow_thresholded`, `aggregate`, `bootstrap`
        and `seed`."""
        from cislink.commands.crispr import compute, run

        outside = {name: Path(path) for name, path in scores.items()} if scores else {}
        return self._analyse(
            compute, run, outdir, Path(labels), samples=_listed(samples), scores=outside, **_with_rules(options)
        )

    def train(self, labels: FilePath, outdir: FilePath, *, sample: str | None = None, **options: Any) -> Tables:
        """As `cislink train`: writes `model.json`, and returns the accuracy on held-out chromosomes."""
        from cislink.commands.train import run

        trained = run(self._stored, Path(outdir), Path(labels), sample=sample, **_with_rules(options))
        return _tables(trained.benchmark) | _tables(trained)

    def expression_model(
        self,
        expression: FilePath | None = None,
        *,
        others: Sequence["Results"] = (),
        samples: Names = None,
        outdir: FilePath | None = None,
        **options: bool,
    ) -> Tables:
        """As `cislink expression`. `others` have other kinds of matrix. Options: `expressed_tfs`,
        `specific_genes`, `shuffle`."""
        from cislink.analysis.expression.invoke import ExpressionOptions, predict_expression
        from cislink.commands.expression_model import run

        further = [other._stored for other in others]
        common: dict[str, Any] = {
            "expression": _path(expression),
            "options": ExpressionOptions(**options),
            "samples": _listed(samples),
        }
        if outdir is None:
            return _tables(predict_expression([self._stored, *further], **common), tell=True)
        return _tables(run(self._stored, Path(outdir), others=further, **common))

    def _analyse(self, compute: Any, run: Any, outdir: FilePath | None, *inputs: Any, **options: Any) -> Tables:
        if outdir is None:
            return _tables(compute(self._stored, *inputs, **options), tell=True)
        return _tables(run(self._stored, Path(outdir), *inputs, **options))

    def _one(self, sample: str | None) -> str:
        if sample is None and len(self.samples) > 1:
            raise InputError(f"name one of the samples: {examples(self.samples)}.")
        return self.samples[0] if sample is None else sample


def open_results(folder: FilePath) -> Results:
    """Open the results folder of `cislink run` or of the Nextflow pipeline."""
    return Results(folder)


def run(params_file: FilePath | None = None, **settings: Any) -> Results:
    """Run the whole pipeline, as `cislink run` does. Settings are spelt with `_`, and win over the file."""
    from cislink.pipeline.parameter_file import read_parameter_file
    from cislink.pipeline.runner import run_pipeline
    from cislink.pipeline.settings import settings_from

    checked = settings_from((read_parameter_file(Path(params_file)) if params_file else {}) | settings)
    say(run_pipeline(checked, _path(params_file)).rstrip())
    return Results(str(checked.outdir))


def variants(variants: FilePaths, links: FilePaths, *, outdir: FilePath | None = None, **options: Any) -> Tables:
    """As `Results.variants`, but with published links in place of a run's."""
    return _variants(None, variants, outdir, options | {"links": _paths(links)})


def _variants(
    results: stored.FinishedRun | None, variants: FilePaths, outdir: FilePath | None, options: dict[str, Any]
) -> Tables:
    from cislink.commands.variants import run

    options |= {name: _path(options.get(name)) for name in _VARIANT_FILES}
    options["samples"] = _listed(options.get("samples"))
    return _tables(run(results, _path(outdir), _paths(variants), **options), tell=outdir is None)


def _tables(found: Any, tell: bool = False) -> Tables:
    if tell:
        for note in getattr(found, "notes", ()):
            warn(note)
    values = {field.name: getattr(found, field.name) for field in fields(found)}
    return {name: _plain(value) for name, value in values.items() if isinstance(value, pl.DataFrame)}


def _plain(table: pl.DataFrame) -> pd.DataFrame:
    return table.cast({pl.Enum: pl.String}).to_pandas()


def _with_rules(options: dict[str, Any]) -> dict[str, Any]:
    from cislink.analysis.crispr.evaluation import Rules

    rules = {field.name: options.pop(field.name) for field in fields(Rules) if field.name in options}
    return options | {"rules": Rules(**rules)}


def _listed(names: Names) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def _track(track: FilePath | pd.DataFrame) -> Path | pl.DataFrame:
    return intervals_from(track) if isinstance(track, pd.DataFrame) else Path(track)


def _paths(paths: FilePaths) -> list[Path]:
    return [Path(path) for path in paths] if isinstance(paths, list | tuple) else [Path(str(paths))]


def _path(path: FilePath | None) -> Path | None:
    return None if path is None else Path(path)
