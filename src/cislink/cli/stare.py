"""`cislink stare` and `cislink stare-abc`: the flags of STARE.sh and of STARE_ABCpp."""

import inspect
from typing import Annotated, Any

import typer

from cislink.base.progress import say
from cislink.base.threads import limit_library_threads
from cislink.cli.setting_options import with_parameters
from cislink.interop.stare_flags import StareFlags

# By the field of StareFlags, which has the type and the default.
_OF_BOTH = {
    "annotation": ("-a", "--annotation", "Genes, as GTF."),
    "output": ("-o", "--output", "Output folder (stare) or file prefix (stare-abc)."),
    "regions": ("-b", "--bed_file", "Regions with activity columns. Without them, stare uses promoter windows."),
    "column": ("-n", "--column", "Activity columns: 4, 4-6, 4,7 or 4+."),
    "window": ("-w", "--window", "Total width of each gene's window. Default: 50 kb, or 5 Mb for ABC scoring."),
    "cores": ("-c", "--cores", "Cores to use."),
    "exclude": ("-x", "--exclude_bed", "Regions to exclude."),
    "genes": ("-u", "--genes", "IDs or symbols of the genes to report."),
    "tss_mode": ("-i", "--tss_mode", "all_tss or 5_tss."),
    "adapted": ("-q", "--adapted_abc", "Use the adapted score."),
    "contacts": ("-f", "--contact_folder", "Hi-C contacts, or False to estimate contact from distance."),
    "bin_size": ("-k", "--bin_size", "Bin size of the contacts."),
    "cutoff": ("-t", "--cutoff", "Minimum score of a link."),
    "pseudocount": ("-d", "--pseudocount", "Add a pseudocount to contacts."),
    "enhancer_window": ("-m", "--enhancer_window", "Total width of the window in which genes compete for an enhancer."),
}
_OF_MATRICES = {
    "genome": ("-g", "--genome", "Genome sequence, as FASTA."),
    "pscm": ("-s", "--pscm", "Motifs as counts."),
    "psem": ("-p", "--psem", "Motifs as energies."),
    "existing": ("-r", "--existing_abc", "Links from an earlier run."),
    "gc_content": ("-y", "--gc_content", "Default: the regions' GC share."),
    "decay": ("-e", "--decay", "Window mode: give distant regions less weight."),
    "reshape": ("-z", "--reshape", "Write one binary file."),
}


def stare(**flags: Any) -> None:
    """Gene-TF matrices, with the flags and files of STARE.sh.

    Example: cislink stare -b regions.bed -n 4+ -a genes.gtf -g genome.fa -s motifs.transfac -f False -o out
    """
    _run(StareFlags(**flags))


def stare_abc(**flags: Any) -> None:
    """gABC links, with the flags and files of STARE_ABCpp.

    Example: cislink stare-abc -b regions.bed -n 4+ -a genes.gtf -f contacts -k 5000 -o out/heart
    """
    _run(StareFlags(**flags))


def _run(flags: StareFlags) -> None:
    limit_library_threads(flags.cores)
    from cislink.pipeline.stare_run import run_like_stare

    say(run_like_stare(flags) + f"The files are in {flags.folder}.")


def _parameter(name: str, is_required: bool) -> inspect.Parameter:
    """STARE_ABCpp also takes each of its letters after two dashes."""
    (letter, word, description), field = (_OF_BOTH | _OF_MATRICES)[name], inspect.signature(StareFlags).parameters[name]
    flags = (letter, word, f"-{letter}") if name in _OF_BOTH else (letter, word)
    spec = typer.Option(*flags, help=description, min=1 if name == "cores" else None)
    default = field.empty if is_required else field.default
    return inspect.Parameter(name, field.KEYWORD_ONLY, default=default, annotation=Annotated[field.annotation, spec])


with_parameters(stare, [_parameter(name, name == "genome") for name in _OF_BOTH | _OF_MATRICES])
with_parameters(stare_abc, [_parameter(name, name == "regions") for name in _OF_BOTH])
