"""The stages, and the settings that each depends on. A stage gets no others, so a change reruns only what it must."""

import shlex

from cislink.pipeline.model_choice import BASE_MODELS
from cislink.pipeline.setting_names import option
from cislink.pipeline.settings import Settings, as_typed
from cislink.predictors.registry import TRAINED

_ACTIVITY = ("top_peaks", "macs_p_value", "normalisation", "doubled_chromosomes", "require_signal")
_THRESHOLDS = ("threshold", "abc_threshold", "gabc_threshold", "only_expressed_genes")

# Each has a module in stages/, an executable in bin/ and a process in modules/.
STAGE_SETTINGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("simulate", "request", "reference", "check", "fasta_index", "contacts", "sequences"), ()),
    "genes": ("genome", "check_assembly"),
    "reads": ("all_records",),
    "fragments": ("group_column",),
    "peaks": ("peak_caller", "macs_p_value", "macs_genome_size", "all_records", "require_signal"),
    "elements": (*_ACTIVITY, "group_column"),
    "regions": ("activity_columns", "merge_overlaps"),
    "cell_matrix": ("group_column", "merge_overlaps"),
    "rna": ("group_column",),
    "correlation": ("abc_window", "abc_chry"),
    "promoters": ("tf_window",),
    "weights": (
        *("models", "export", "shrink_contacts", "require_signal", "hic_gamma", "hic_scale", "scale_contacts"),
        *("mend_low_coverage", "abc_window", "self_promoters", "abc_chry"),
        *("gabc_window", "enhancer_window", "all_tss", "adapted", "pseudocount"),
    ),
    "affinities": ("motif_sites", "gc_content"),
    "links": (*_THRESHOLDS, *(f"{name}_threshold" for name in TRAINED), "e2g_model", "all_pairs"),
    "matrices": (*_THRESHOLDS, "tf_mode", "tf_window", "tf_decay"),
    "export_abc": (*_THRESHOLDS, *_ACTIVITY, "macs_genome_size"),
    "export_stare": _THRESHOLDS,
    **dict.fromkeys(("merge", "export_e2g", "export_tables", "tracks", "analyse", "report"), ()),
}


def settings_for(stage: str, settings: Settings) -> Settings:
    """Only this stage's settings. Asking for any other raises an AttributeError."""
    own = object.__new__(Settings)
    derived = {
        "tf_mode": settings.matrix_mode if settings.motifs else settings.tf_mode,
        "group_column": settings.cell_columns,
        "export": tuple(name for name in settings.export if name == "abc"),  # The others need nothing of the weights.
        "models": tuple(name for name in settings.named_models if name in BASE_MODELS),
    }
    for name in STAGE_SETTINGS[stage]:
        object.__setattr__(own, name, derived.get(name, getattr(settings, name)))
    return own


def as_options(settings: Settings) -> list[str]:
    """The command line that gives these settings."""
    return [_as_option(name, getattr(settings, name)) for name in settings.changed]


def _as_option(name: str, value: object) -> str:
    if isinstance(value, bool):
        return option(name if value else f"no_{name}")
    return f"{option(name)}={'none' if value == () else as_typed(value)}"


def options_by_stage(settings: Settings) -> dict[str, str]:
    return {stage: shlex.join(as_options(settings_for(stage, settings))) for stage in STAGE_SETTINGS}
