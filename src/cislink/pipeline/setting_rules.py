"""Which settings need or exclude one another. A setting that would have no effect is refused.

The switches that give back ABC's or STARE's behaviour are exempt, so that one parameter file serves every input.
"""

from collections.abc import Collection, Mapping
from typing import Any

from cislink.base.errors import InputError
from cislink.elements.presets import GENOMES
from cislink.pipeline.model_choice import AUTO, BASE_MODELS, named_models
from cislink.pipeline.setting_names import option
from cislink.predictors.e2g_variants import FAMILIES
from cislink.predictors.registry import TRAINED

E2G_EXPORTS = ("e2g", "igvf")
TABLE_EXPORTS = ("anndata", "gene-tf")
_SOURCES = ("input", "regions", "matrix")
_FOR_READS = (
    *("peaks", "include_list", "top_peaks", "elements", "peak_caller", "macs_p_value", "macs_genome_size"),
    *("normalisation", "qnorm_reference", "doubled_chromosomes"),
)
# A setting, and those of which it needs at least one.
_NEEDS = {
    "activity_columns": ("regions",),
    "motifs": ("fasta",),
    "gene_sets": ("compare",),
    "covariates": ("contrast",),
    **dict.fromkeys(("variant_chain", "variant_background", "variant_genes", "variant_gene_types"), ("variants",)),
    "train": ("crispr_labels",),
    "hic_gamma": ("hic_scale",),
    "hic_scale": ("hic_gamma",),
    "contact_resolution": ("contacts", "input"),
    "fasta": ("motifs", "input"),
    "only_expressed_genes": ("input", "expression"),
    **dict.fromkeys(("cells", "group_column"), ("input", "matrix")),
    **dict.fromkeys((*_FOR_READS, "all_records", "atacseq_dir"), ("input",)),
    **dict.fromkeys(("motif_sites", "gc_content", "tf_mode", "tf_window", "tf_decay", "links"), ("motifs",)),
    **dict.fromkeys(("expression_model", "network", "gene_tf"), ("motifs",)),
}
_FOR_LINKS = (
    *("contacts", "threshold", "link_tables", "all_pairs", "learned_model", "e2g_model"),
    *("compare", "contrast", "network", "crispr_labels", "eqtls", "variants"),
)
_OF_MODEL = {
    "abc": (
        *("abc_threshold", "abc_window", "abc_chry", "self_promoters"),
        *("hic_gamma", "scale_contacts", "mend_low_coverage"),
    ),
    "gabc": ("gabc_threshold", "gabc_window", "enhancer_window", "all_tss", "adapted", "pseudocount"),
}
# A setting, what the rows of a sheet must bring for it, and how a message calls that.
_NEEDS_OF_ROWS = {
    **dict.fromkeys(_FOR_READS, (("reads",), "reads or peaks")),
    "cells": (("fragments", "matrix"), "fragments or a matrix"),
    "group_column": (("cells", "matrix"), "a table of cells"),
    "contact_resolution": (("contacts",), "a contact map"),
    "only_expressed_genes": (("reads", "expression"), "reads or expression"),
}


def check_together(values: Mapping[str, Any], changed: Collection[str], matrix_mode: str | None) -> None:
    """`values` has every setting; `changed` names those that differ from their defaults."""
    if "threshold" in changed and values["models"] and {AUTO, *BASE_MODELS}.isdisjoint(values["models"]):
        raise InputError(f"--threshold is for abc and gabc. Give --{values['models'][0]}-threshold.")
    values = {**values, "models": named_models(values["models"], values["learned_model"], values["e2g_model"])}
    sources = [name for name in _SOURCES if values[name]]
    if len(sources) > 1:
        raise InputError(f"give only one of {' and '.join(map(option, sources))}.")
    if not sources and not values["motifs"]:
        raise InputError("give a sample sheet (--input), a table of regions (--regions) or a cell matrix (--matrix).")
    if not values["annotation"] and values["genome"] not in GENOMES:
        raise InputError(f"give the genes with --annotation. Only --genome {' and '.join(GENOMES)} bring their own.")
    for name in changed:
        needed = _NEEDS.get(name, ())
        if needed and not any(other in changed for other in needed):
            raise InputError(f"{option(name)} has no effect without {' or '.join(map(option, needed))}.")
        if reason := _why_unused(name, values, changed, matrix_mode):
            raise InputError(f"{option(name)} has no effect {reason}.")
    for broken, problem in _conflicts(values, bool(sources)):
        if broken:
            raise InputError(problem)


def check_with_models(models: Collection[str], exports: Collection[str], changed: Collection[str]) -> None:
    """The settings of trained models, which the inputs may bring by default."""
    for export in exports:
        if export in E2G_EXPORTS and set(FAMILIES).isdisjoint(models):
            raise InputError(f"--export {export} needs re2g or sce2g among --models.")
    for model in TRAINED:
        if f"{model}_threshold" in changed and model not in models:
            raise InputError(f"--{model}-threshold has no effect without {model} among --models.")


def check_with_rows(changed: Collection[str], assays: Collection[str], columns: Collection[str], scores: bool) -> None:
    """`assays` are those of a sheet's rows, and "reads" if elements are made. `columns` are the filled ones."""
    given = {*changed, *assays, *columns}
    for name, (needed, words) in _NEEDS_OF_ROWS.items():
        if name in given and given.isdisjoint(needed):
            named = option(name) if name in changed else f"the sheet's column '{name}'"
            raise InputError(f"{named} has no effect, since no sample has {words}.")
    if "contacts" in columns and not scores:
        raise InputError("the sheet's column 'contacts' has no effect without --models.")


def _why_unused(name: str, values: Mapping[str, Any], changed: Collection[str], matrix_mode: str | None) -> str | None:
    models = values["models"]
    for model, own in _OF_MODEL.items():
        if name in own and model not in models:
            return f"without {model} among --models"
        if name in own and matrix_mode == "promoter":
            return "without --input, --regions or --matrix"
    if name in _FOR_LINKS and (not models or matrix_mode == "promoter"):
        return "without --input, --regions or --matrix" if models else "without --models"
    if name in ("tf_window", "tf_decay") and matrix_mode == "links":
        return "on matrices from links. Add --tf-mode window"
    if name == "threshold" and all(f"{model}_threshold" in changed for model in models if model in BASE_MODELS):
        return "when each model has a threshold of its own"
    if name == "qnorm_reference" and values["normalisation"] == "none":
        return "with --normalisation none"
    if name in ("macs_p_value", "peak_caller") and values["peaks"]:
        return "with --peaks, since no peaks are called"
    return None


def _conflicts(values: Mapping[str, Any], has_source: bool) -> list[tuple[object, str]]:
    mode, models, export, motifs, links = (values[name] for name in ("tf_mode", "models", "export", "motifs", "links"))
    return [
        (not models and not motifs, "with --models none and no --motifs there is nothing to do."),
        (
            mode == "promoter" and has_source,
            "promoter mode uses no regions or reads. Leave them out, or use window mode.",
        ),
        (not has_source and (mode in ("links", "window") or links), "give --regions, --input or --matrix."),
        (mode == "links" and not (models or links), "--tf-mode links needs --models or --links."),
        (
            values["contrast"] and values["elements"] == "own",
            "--contrast compares samples on shared elements. Leave out --elements own.",
        ),
        (mode == "window" and links, "--links has no effect with --tf-mode window."),
        ("abc" in export and not ("abc" in models and has_source), "--export abc needs abc among --models."),
        ("stare" in export and not ("gabc" in models or motifs), "--export stare needs gabc among --models."),
        (
            "stare" in export and values["gene_tf"] is False,
            "--export stare needs the matrices. Leave out --no-gene-tf.",
        ),
        (
            "anndata" in export and not has_source and values["gene_tf"] is False,
            "in promoter mode, --export anndata needs the matrices. Leave out --no-gene-tf.",
        ),
        ("gene-tf" in export and not motifs, "--export gene-tf needs --motifs."),
    ]
