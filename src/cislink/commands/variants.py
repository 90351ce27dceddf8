"""`cislink variants`: the genes, cell types and motifs that variants act on."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from cislink.analysis.variants.candidates import candidate_genes
from cislink.analysis.variants.enrichment import trait_enrichment
from cislink.analysis.variants.findings import Findings
from cislink.analysis.variants.inputs import VARIANT, load_variants, place_variants, read_variant_files
from cislink.analysis.variants.lifting import Chain
from cislink.analysis.variants.loci import LEAST_PIP
from cislink.analysis.variants.motif_effects import LEAST_EFFECT, mechanisms, motif_effects
from cislink.analysis.variants.sources import LinkSource, RunLinks
from cislink.analysis.variants.tables import gene_tables, with_own_columns
from cislink.base.errors import InputError
from cislink.commands.steps import PlannedRun
from cislink.commands.writing import Output, Paths, analysis_output, as_paths
from cislink.genome.annotation import read_genes
from cislink.genome.bed import PLACE
from cislink.interop.published_links import PublishedLinks
from cislink.results.folder import FinishedRun
from cislink.tfs.motif_files import read_motifs

First = TypeVar("First")
Second = TypeVar("Second")
# Of more variants than this, only those in an element are tested for motifs.
MOST_FOR_MOTIFS = 100_000
_FILE_OPTIONS = ("links", "annotation", "chain", "gene_list", "background", "fasta", "motifs")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `cislink variants`, under the same names."""

    model: str | None = None
    samples: Sequence[str] | None = None
    links: Paths | None = None
    threshold: float | None = None
    annotation: Path | None = None
    chain: Path | None = None
    check_assembly: bool = True
    gene_list: Path | None = None
    gene_types: str | Sequence[str] | None = None
    min_pip: float = LEAST_PIP
    background: Path | None = None
    fasta: Path | None = None
    motifs: Path | None = None
    gc_content: float | None = None
    min_effect: float = LEAST_EFFECT
    threads: int = 1


@dataclass(frozen=True)
class VariantGenes:
    """docs/variants.md describes each table."""

    summary: pl.DataFrame
    links: pl.DataFrame
    variants: pl.DataFrame
    loci: pl.DataFrame
    enrichment: pl.DataFrame
    motifs: pl.DataFrame | None
    mechanisms: pl.DataFrame | None
    unlifted: pl.DataFrame | None
    notes: list[str]


def check(planned: PlannedRun, variants: Path, **given: Any) -> None:
    options = Options(**given)
    candidate_genes(planned.genes, options.gene_list, options.gene_types)
    for path in filter(None, (variants, options.background)):
        load_variants([path], planned.genes, planned.assembly, options.chain)


def run(results: FinishedRun | None, outdir: Path | None, variants: Paths, **given: Any) -> VariantGenes:
    """The links come from `results`, or else from `links`. `given` are Options. Without `outdir` nothing is written."""
    options = Options(**given)
    _require_sense(results, options)
    if outdir is None:
        return _analyse(results, as_paths(variants), options)[0]
    inputs = {role: getattr(options, role) for role in _FILE_OPTIONS}
    with analysis_output(results, outdir, "variants", variants=variants, **inputs) as output:
        found, source, table, facts = _analyse(results, as_paths(variants), options)
        output.record.update(facts, model=source.model)
        _both(
            lambda: output.write_findings(found), lambda: _write_figures(output, found, source, table), options.threads
        )
    return found


def _both(first: Callable[[], First], second: Callable[[], Second], threads: int) -> tuple[First, Second]:
    if threads == 1:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(second)
        return first(), pending.result()


def _require_sense(results: FinishedRun | None, options: Options) -> None:
    if (results is None) == (not options.links):
        raise InputError("give either --results, the folder of a run, or --links, a table of published links.")
    if results and (options.threshold is not None or options.annotation):
        raise InputError("--threshold and --annotation go with --links. A run has its own.")
    if options.links and options.model:
        raise InputError("--model goes with --results. Published links are used as they are.")
    if options.motifs and not options.fasta:
        raise InputError("--motifs needs the genome's sequence. Add --fasta.")
    if options.fasta and not options.motifs and not (results and results.has_affinities(results.samples[0])):
        raise InputError("--fasta is for testing motifs. Add --motifs.")
    for name in ("min_pip", "threshold", "gc_content"):
        if (value := getattr(options, name)) is not None and not 0 <= value <= 1:
            raise InputError(f"--{name.replace('_', '-')} must be from 0 to 1.")


def _analyse(
    results: FinishedRun | None, paths: Sequence[Path], options: Options
) -> tuple[VariantGenes, LinkSource, pl.DataFrame, dict[str, Any]]:
    """The findings, the links and variants that they rest on, and the facts for the record."""
    chain = Chain(options.chain) if options.chain else None
    check_assembly = options.check_assembly and (results is None or results.run["settings"].get("check_assembly", True))
    files = read_variant_files(paths, chain, check_assembly)
    source = _source(results, pl.concat(file.rows.select(PLACE) for file in files), options)
    assembly = replace(source.assembly, trusted=not check_assembly)
    variants, background = place_variants(files, source.genes, assembly), None
    del files
    if options.background:
        controls = read_variant_files([options.background], chain, check_assembly)
        background = place_variants(controls, source.genes, assembly).rows.select(*PLACE, "coding")
    is_candidate, rule = candidate_genes(source.genes, options.gene_list, options.gene_types)
    table, coding = variants.table, source.genes.filter(candidate_genes(source.genes)[0])
    genes, enrichment = _both(
        lambda: gene_tables(variants, source, is_candidate, options.min_pip),
        lambda: trait_enrichment(
            table, source.samples, source.enhancers, coding, background, published=results is None
        ),
        options.threads,
    )
    effects, motif_notes = _motif_effects(table, genes.in_elements, source, options)
    found = VariantGenes(
        *(genes.summary, genes.links, genes.variants, genes.loci, enrichment.table),
        motifs=effects.table if effects else None,
        mechanisms=mechanisms(genes.links, effects, results) if effects else None,
        unlifted=with_own_columns(variants.unlifted.select(VARIANT), variants.unlifted) if chain else None,
        notes=[*variants.notes, *genes.notes, *enrichment.notes, *motif_notes],
    )
    facts = {"candidates": rule, "min_pip": options.min_pip, "unlifted": len(variants.unlifted)}
    facts |= effects.facts if effects else {}
    methods = [_method(table, rule, options), *(part.method for part in (enrichment, effects) if part and part.method)]
    return found, source, table, facts | {"method": " ".join(methods)}


def _source(results: FinishedRun | None, places: pl.DataFrame, options: Options) -> LinkSource:
    if results:
        return RunLinks(results, options.model, options.samples)
    annotation = read_genes(options.annotation) if options.annotation else None
    links = as_paths(options.links) if options.links else []
    return PublishedLinks(links, places, options.samples, options.threshold, annotation, options.check_assembly)


def _motif_effects(
    table: pl.DataFrame, in_elements: pl.DataFrame, source: LinkSource, options: Options
) -> tuple[Findings | None, list[str]]:
    if options.fasta is None:
        return None, []
    table, notes = table.with_columns(pl.col("alt").str.split(",")).explode("alt"), []
    if table.n_unique(VARIANT) > MOST_FOR_MOTIFS:
        table = table.join(in_elements, on=VARIANT, how="semi", maintain_order="left")
        notes.append(f"Of over {MOST_FOR_MOTIFS:,} variants, only those in an element were tested for motifs.")
    if table["alt"].is_null().all():
        return None, ["No motifs were tested, because the variants have no alleles. Add the columns REF and ALT."]
    results = source.results
    settings = results.run["settings"] if results else {}
    is_of_run = options.motifs is None or options.motifs.name == settings.get("motifs")
    if results and is_of_run and results.has_affinities(source.samples[0]):
        motifs = results.affinities(source.samples[0]).motifs
    else:
        motifs = read_motifs(options.motifs)  # type: ignore[arg-type]
    gc = settings.get("gc_content") if options.gc_content is None else options.gc_content
    effects = motif_effects(table, options.fasta, motifs, gc, options.threads, options.min_effect)
    return effects, notes + effects.notes


def _method(table: pl.DataFrame, candidates: str, options: Options) -> str:
    sentences = [f"Variants were lifted over with {options.chain.name}."] if options.chain else []
    sentences.append(
        "Variants were assigned to genes through the active, linked elements that they overlap. "
        f"The candidates were {candidates}."
    )
    if table["credible_set"].is_not_null().any():
        has_pips = options.min_pip > 0 and table["pip"].is_not_null().any()
        among = f", among the variants with a PIP of at least {options.min_pip:g}" if has_pips else ""
        sentences.append(
            f"Each credible set's genes were ranked by their highest score in any sample{among} (Nasser et al. 2021)."
        )
    return " ".join(sentences)


def _write_figures(output: Output, found: VariantGenes, source: LinkSource, table: pl.DataFrame) -> None:
    from cislink.report.figures.locus import locus_figure
    from cislink.report.figures.variants import enrichment_figure, variant_figure
    from cislink.report.variant_loci import best_loci

    if len(found.links):
        output.write_figure("links", variant_figure(found.links, source.samples))
    if len(found.enrichment):
        output.write_figure("enrichment", enrichment_figure(found.enrichment))
    if found.links["tss"].has_nulls():  # Published links need not say where their genes are.
        return
    members = table.with_columns(pl.coalesce("credible_set", "variant"))
    for number, locus in enumerate(best_loci(members, found.links, found.loci, source), 1):
        output.write_figure(f"locus_{number}", locus_figure(locus))
