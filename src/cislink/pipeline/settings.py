"""Every setting of a run. The command lines, the Nextflow schema and docs/parameters.md all follow from this."""

import re
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from os import PathLike
from typing import Annotated, Any, Literal, get_args, get_origin

from annotated_types import Interval

from cislink.base import limits
from cislink.base.errors import InputError, did_you_mean
from cislink.pipeline.model_choice import AUTO, BASE_MODELS, named_models
from cislink.pipeline.setting_names import option, setting_name
from cislink.tfs.mode import matrix_mode

Share = Annotated[float, Interval(ge=0, le=1)]
Positive = Annotated[float, Interval(gt=0)]
Count = Annotated[int, Interval(ge=1)]
Window = Annotated[int, Interval(ge=1, le=limits.WINDOW)]

INPUT, GENOME, ELEMENTS, CONTACTS, SCORING, TFS, ANALYSES, OUTPUT, EXECUTION = GROUPS = (
    *("Input", "Genome", "Elements from reads", "Contacts", "Scoring"),
    *("Transcription factors", "Analyses", "Output", "Execution"),
)


def _setting(group: str, description: str, default: Any = None, kind: str | None = None) -> Any:
    return field(default=default, metadata={"description": description, "group": group, "kind": kind})


def _file(group: str, description: str) -> Any:
    return _setting(group, description, kind="file")


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    input: str | None = _file(
        INPUT, "Sample sheet with the columns sample, assay and file. The sheets of ABC and nf-core/atacseq also work."
    )
    atacseq_dir: str | None = _setting(
        INPUT, "The results of nf-core/atacseq, if --input is that pipeline's sample sheet.", kind="folder"
    )
    regions: str | None = _file(
        INPUT, "Instead of a sample sheet: a table of regions with one activity column per sample, or a peak file."
    )
    activity_columns: str | None = _setting(
        INPUT,
        "Which columns of --regions hold activity: numbers (4, 4-6, 4,7, 4+), header names, or none. Default: all, "
        "or a peak file's signal.",
    )
    merge_overlaps: bool = _setting(INPUT, "Merge regions that overlap, so that their signal counts once.", True)
    matrix: str | None = _file(
        INPUT, "Instead of a sample sheet: peak-by-cell counts (10x HDF5, MTX folder, h5ad or CSV)."
    )
    cells: str | None = _file(INPUT, "Table of cell barcodes and their groups, unless the sample sheet gives one.")
    group_column: str | None = _setting(
        INPUT, "The column of the cell table or h5ad file that holds the groups, or several, as in cell_type,donor."
    )
    design: str | None = _file(
        INPUT, "Table with the columns sample, condition and any covariates, for a count table or cell groups."
    )
    expression: str | None = _file(
        INPUT, "Expression table (TPM or counts) or RNA count matrix, unless the sample sheet gives one."
    )

    genome: Literal["hg38", "hg19", "mm10", "mm39"] | None = _setting(
        GENOME, "Genome assembly. hg38 and hg19 come with ABC's genes and blocklist; for mouse, add --annotation."
    )
    check_assembly: bool = _setting(
        GENOME, "Stop if the elements and the genes appear to be on different assemblies.", True
    )
    annotation: str | None = _file(GENOME, "Genes as GTF, GFF3 or ABC's gene BED.")
    fasta: str | None = _file(GENOME, "Genome sequence, for gene-TF matrices. CRAM files need none.")
    chrom_sizes: str | None = _file(GENOME, "The chromosomes to use, with their lengths; two columns or a .fai.")
    blocklist: str | None = _file(GENOME, "BED of regions to exclude: an element that overlaps one is dropped.")
    gene_list: str | None = _file(GENOME, "IDs or symbols of the genes to report. All genes are still scored.")
    ubiquitous_genes: str | None = _file(GENOME, "Names of ubiquitously expressed genes, which are flagged.")
    reference_dir: str | None = _setting(
        GENOME, "Folder with ABC's reference files, for machines without internet access.", kind="folder"
    )

    peaks: str | None = _file(
        ELEMENTS, "Your own or consensus peaks, unless the sample sheet gives them. Default: call peaks."
    )
    elements: Literal["auto", "shared", "own"] = _setting(
        ELEMENTS,
        "Whether all samples share one set of elements, or each has its own. auto: shared for cell groups, own for "
        "bulk samples.",
        "auto",
    )
    top_peaks: Annotated[int, Interval(ge=1, le=limits.ELEMENTS)] = _setting(
        ELEMENTS, "How many of the strongest peaks become elements.", 150_000
    )
    include_list: str | None = _file(ELEMENTS, "BED of regions that are always elements. Default: 500 bp at each TSS.")
    peak_caller: Literal["cislink", "macs3"] = _setting(
        ELEMENTS,
        "Both give the peaks of MACS. macs3 needs the optional extra, is slower, and adds q-values.",
        "cislink",
    )
    macs_p_value: Annotated[float, Interval(gt=0, lt=1)] = _setting(ELEMENTS, "MACS3's p-value cut-off.", 0.1)
    macs_genome_size: Positive | None = _setting(
        ELEMENTS, "MACS3's genome size. Default: 0.875 of the length of the chromosomes that have reads."
    )
    normalisation: Literal["auto", "rank", "quantile", "none"] = _setting(
        ELEMENTS,
        "Normalise activity to the K562 reference by rank or by quantile. auto: by rank if there are at least "
        "100,000 elements.",
        "auto",
    )
    qnorm_reference: str | None = _file(
        ELEMENTS, "The reference for normalisation. Default: ABC's K562 table, which is included."
    )
    require_signal: bool = _setting(
        ELEMENTS,
        "Do not extend peaks over, or link, regions without reads. Turn off to match the ABC pipeline.",
        True,
    )
    all_records: bool = _setting(
        ELEMENTS, "Also count duplicate, secondary and failed BAM records, as ABC does.", False
    )
    doubled_chromosomes: tuple[str, ...] = _setting(
        ELEMENTS, "Chromosomes whose counts are doubled, e.g. chrX,chrY.", ()
    )

    contacts: str | None = _file(
        CONTACTS,
        "Hi-C file, folder or URL, unless the sample sheet gives one. Default: estimate contact from distance.",
    )
    contact_resolution: Count | None = _setting(CONTACTS, "Bin size in bases. Default: 5000 if the map has it.")
    hic_gamma: Positive | None = _setting(CONTACTS, "Exponent of ABC's power law. Default: that of the average Hi-C.")
    hic_scale: float | None = _setting(CONTACTS, "Intercept of ABC's power law; `cislink contacts fit` gives both.")
    scale_contacts: bool = _setting(CONTACTS, "ABC: scale Hi-C to the reference power law.", True)
    mend_low_coverage: bool = _setting(CONTACTS, "ABC: use the power law in poorly covered Hi-C bins.", True)
    shrink_contacts: bool = _setting(
        CONTACTS,
        "Shrink contacts towards the distance estimate where a map is coarse, shallow or empty. If off, use every "
        "map unchanged.",
        True,
    )
    pseudocount: bool = _setting(CONTACTS, "gABC: add a fitted pseudocount to Hi-C contacts.", True)

    models: tuple[Literal["auto", "abc", "gabc", "learned", "re2g", "sce2g"], ...] = _setting(
        SCORING,
        "Any of abc, gabc, learned, re2g and sce2g, or none. auto: the first three, and sce2g for fragments on hg38.",
        (AUTO,),
    )
    threshold: Share | None = _setting(
        SCORING, "Minimum score of an ABC or gABC link. Default: each model's published threshold for these inputs."
    )
    abc_threshold: Share | None = _setting(SCORING, "The threshold for ABC alone.")
    gabc_threshold: Share | None = _setting(SCORING, "The threshold for gABC alone.")
    learned_model: str | None = _file(SCORING, "A model from `cislink train`, instead of the built-in one.")
    learned_threshold: Share | None = _setting(
        SCORING, "The threshold for the learned model. Default: the one stored in the model."
    )
    e2g_model: str | None = _setting(SCORING, "A variant of ENCODE-rE2G or scE2G. Default: chosen from the inputs.")
    re2g_threshold: Share | None = _setting(SCORING, "The threshold for ENCODE-rE2G. Default: its variant's.")
    sce2g_threshold: Share | None = _setting(SCORING, "The threshold for scE2G. Default: its variant's.")
    abc_window: Window = _setting(SCORING, "ABC: maximum distance from the TSS, on each side.", 5_000_000)
    self_promoters: bool = _setting(SCORING, "ABC: always link a gene to its own promoter; if off, never.", True)
    abc_chry: bool = _setting(SCORING, "ABC: also score the genes of chrY.", False)
    gabc_window: Window = _setting(SCORING, "gABC: total width of a gene's window.", 5_000_000)
    enhancer_window: Window = _setting(
        SCORING, "gABC: total width of the window in which genes compete for an element.", 5_000_000
    )
    all_tss: bool = _setting(SCORING, "gABC: use every transcript's TSS; if off, only the 5' one.", True)
    adapted: bool = _setting(
        SCORING,
        "gABC: divide each element's activity among the genes that it contacts. If off, use STARE's plain ABC score.",
        True,
    )
    only_expressed_genes: bool = _setting(SCORING, "Report links of expressed genes only.", False)

    motifs: str | None = _file(
        TFS, "A file or folder of motifs: TRANSFAC, JASPAR, MEME, HOMER, HOCOMOCO, CIS-BP and others. Needs --fasta."
    )
    motif_sites: Positive | None = _setting(
        TFS, "Number of sites to assume for probability matrices that do not state one. Default: 100."
    )
    gc_content: Annotated[float, Interval(gt=0, lt=1)] | None = _setting(
        TFS, "Background GC content, from 0 to 1. Default: that of the elements."
    )
    tf_mode: Literal["links", "window", "promoter"] | None = _setting(
        TFS,
        "Which regions are summed for each gene in the gene-TF matrix. Default: links, or promoter if there is no "
        "accessibility data.",
    )
    tf_window: Window = _setting(TFS, "Total width around the TSS in window and promoter mode.", 50_000)
    tf_decay: bool = _setting(TFS, "Window mode: give distant regions less weight.", True)
    gene_tf: bool | None = _setting(
        TFS,
        "Write each sample's gene-TF matrix. If off, the analyses and the Python API compute it when needed. "
        "Default: on, unless the matrices could take over 50 GB.",
    )
    links: str | None = _file(TFS, "Existing links for the matrices: from cislink, STARE, ABC or Cicero.")

    compare: bool = _setting(ANALYSES, "Compare the samples' links, genes and TFs.", False)
    gene_sets: str | None = _file(ANALYSES, "GMT file, for the enrichment of cell-type-specific genes in --compare.")
    contrast: tuple[str, ...] = _setting(
        ANALYSES, "Conditions to compare, as KO:CONTROL. Separate several with commas.", ()
    )
    covariates: str | None = _setting(
        ANALYSES,
        "Columns to adjust --contrast for, such as donor,age, or none. "
        "Default: donor, batch and other usual ones, where given.",
    )
    network: bool = _setting(
        ANALYSES, "Write each sample's TF-element-gene triplets and its TF-gene network. Needs --motifs.", False
    )
    crispr_labels: str | None = _file(ANALYSES, "CRISPR screen to benchmark the scores against.")
    train: bool = _setting(ANALYSES, "Train a learned score on --crispr-labels.", False)
    eqtls: str | None = _file(ANALYSES, "Fine-mapped GTEx eQTLs to benchmark the links against.")
    variants: str | None = _file(
        ANALYSES, "Credible sets, a VCF or a list of variants to map to genes; or a folder of such files."
    )
    variant_chain: str | None = _file(ANALYSES, "UCSC chain file that lifts --variants to the run's assembly.")
    variant_background: str | None = _file(ANALYSES, "Variants to test the enrichment of --variants against.")
    variant_genes: str | None = _file(ANALYSES, "IDs or symbols of the candidate genes for --variants.")
    variant_gene_types: str | None = _setting(
        ANALYSES, "Gene types that are candidates for --variants, or all. Default: protein-coding genes."
    )
    expression_model: bool = _setting(ANALYSES, "Predict expression from the gene-TF matrices.", False)

    outdir: str | None = _setting(OUTPUT, "The results folder.", kind="folder")
    link_tables: bool | None = _setting(
        OUTPUT,
        "Write each sample's links as text, in addition to links.parquet. "
        "Default: on, unless the tables could take over 10 GB.",
    )
    all_pairs: bool = _setting(OUTPUT, "Also write every pair, whatever its score.", False)
    export: tuple[Literal["abc", "stare", "e2g", "igvf", "tracks", "anndata", "gene-tf"], ...] = _setting(
        OUTPUT,
        "Further files to write: those of ABC, STARE or the E2G models, the IGVF format, browser tracks, "
        "AnnData files, or the gene-TF matrices as text.",
        (),
    )
    report: bool = _setting(OUTPUT, "Write report.html.", True)

    threads: Count | None = _setting(
        EXECUTION, "Number of cores to use; under Nextflow, the maximum per task. Default: all."
    )
    workdir: str | None = _setting(
        EXECUTION,
        "cislink run: keep intermediate files here, so that later runs redo only what changed.",
        kind="folder",
    )
    batch_size: Count | None = _setting(
        EXECUTION, "Samples per task. Default under Nextflow: one, if there are up to 50 samples."
    )
    shard_megabases: Positive | None = _setting(
        EXECUTION, "Pack chromosomes into tasks of up to this length. Default under Nextflow: one task per chromosome."
    )

    @property
    def changed(self) -> list[str]:
        """The settings that differ from their defaults."""
        return [name for name, own in FIELDS.items() if getattr(self, name, own.default) != own.default]

    @property
    def named_models(self) -> tuple[str, ...]:
        return named_models(self.models, self.learned_model, self.e2g_model)

    @property
    def cell_columns(self) -> str | None:
        """The columns that cells are grouped by. A contrast also keeps donors and conditions apart."""
        if not self.contrast:
            return self.group_column
        from cislink.cells.replicates import with_replicates

        return with_replicates(self.group_column)

    @property
    def matrix_mode(self) -> str | None:
        """How genes get their regions for gene-TF matrices; None if no matrices are made."""
        if not self.motifs:
            return None
        has_elements = any((self.input, self.regions, self.matrix))
        return matrix_mode(self.tf_mode, has_elements, has_links=any((self.models, self.links)))


FIELDS = {own.name: own for own in fields(Settings)}
_TEXT_LISTS = ("activity_columns", "group_column", "covariates", "variant_gene_types")
FILE_SETTINGS = [name for name, own in FIELDS.items() if own.metadata["kind"] == "file"]


def settings_from(values: Mapping[str, Any]) -> Settings:
    """Check a run's settings as users spell them. A setting whose value is None or empty keeps its default."""
    from cislink.contacts.companions import without_cooler_uri
    from cislink.pipeline.setting_rules import check_together

    settings = parsed_settings(without_cooler_uri({setting_name(str(name)): value for name, value in values.items()}))
    check_together({name: getattr(settings, name) for name in FIELDS}, settings.changed, settings.matrix_mode)
    return settings


def parsed_settings(values: Mapping[str, Any]) -> Settings:
    """Each value is checked on its own."""
    for name in values:
        if name not in FIELDS:
            raise InputError(f"there is no setting '{name}'.{did_you_mean(name, FIELDS)}")
    return Settings(**{name: _parsed(FIELDS[name], value) for name, value in values.items() if value not in (None, "")})


def _parsed(own: Field, value: Any) -> Any:
    if own.type == str | None and isinstance(value, str | PathLike):
        return str(value)
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    kind: Any = own.type
    adapter = TypeAdapter(kind, config=ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False))
    try:
        return adapter.validate_python(_as_users_type_it(own, value))
    except ValidationError as error:
        problem = error.errors()[0]
        wanted = problem["msg"].replace("Input should", "it should")
        raise InputError(f"{option(own.name)} is '{problem['input']}', but {wanted}.") from None


def _as_users_type_it(own: Field, value: Any) -> Any:
    """Accept lists as `a,b`, choices in any letter case, and numbers such as `150,000` or `5e6`."""
    if choices_of(own) and isinstance(value, str | list | tuple):
        value = value.casefold() if isinstance(value, str) else [str(item).casefold() for item in value]
    if own.name == "contrast":
        # The names of conditions may hold spaces, and their order is the user's.
        pairs = value if isinstance(value, list | tuple) else str(value).split(",")
        return tuple(dict.fromkeys(filter(None, (str(pair).strip() for pair in pairs))))
    if get_origin(own.type) is tuple:
        items = re.split(r"[,\s]+", value.strip()) if isinstance(value, str) else value
        if not isinstance(items, list | tuple):
            return (items,)
        if own.name == "models" and "both" in items:
            items = [item for item in (*items, *BASE_MODELS) if item != "both"]
        return tuple(sorted({str(item) for item in items} - {"", "none"}))
    if plain_type(own) is int and isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+|\d+(\.\d+)?e\d", value):
        return float(value.replace(",", ""))
    return ",".join(map(str, value)) if own.name in _TEXT_LISTS and isinstance(value, list | tuple) else value


def as_typed(value: Any) -> str:
    """A value as it is written on a command line."""
    if isinstance(value, tuple):
        return ",".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def parts_of(annotation: Any) -> list[Any]:
    """The types, choices and bounds that a setting's type is made of."""
    inner = get_args(annotation)
    return [part for each in inner for part in parts_of(each)] if inner else [annotation]


def choices_of(own: Field) -> list[str]:
    return [part for part in parts_of(own.type) if isinstance(part, str)]


def plain_type(own: Field) -> type:
    """bool, int, float, or str for all else."""
    return next((part for part in parts_of(own.type) if part in (bool, int, float)), str)
