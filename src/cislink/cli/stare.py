"""`cislink stare` and `cislink stare-abc`: the flags of STARE.sh and of STARE_ABCpp."""

from pathlib import Path
from typing import Annotated

import typer

from cislink.base.progress import say
from cislink.base.threads import limit_library_threads
from cislink.interop.stare_flags import StareFlags

Annotation = Annotated[str, typer.Option("-a", "--annotation", "--a", help="Genes, as GTF.")]
Output = Annotated[
    Path, typer.Option("-o", "--output", "--o", help="Output folder (stare) or file prefix (stare-abc).")
]
Regions = Annotated[
    str | None, typer.Option("-b", "--bed_file", "--b", help="Regions. Without them: promoter windows.")
]
Column = Annotated[str | None, typer.Option("-n", "--column", "--n", help="Activity columns: 4, 4-6, 4,7 or 4+.")]
Window = Annotated[
    str | None,
    typer.Option(
        "-w",
        "--window",
        "--w",
        help="Total width of the window around each gene. Default: 50 kb, or 5 Mb for ABC scoring.",
    ),
]
Cores = Annotated[int, typer.Option("-c", "--cores", "--c", min=1, help="Cores to use.")]
Exclude = Annotated[str | None, typer.Option("-x", "--exclude_bed", "--x", help="Regions to exclude.")]
Genes = Annotated[str | None, typer.Option("-u", "--genes", "--u", help="IDs or symbols of the genes to report.")]
TssMode = Annotated[str, typer.Option("-i", "--tss_mode", "--i", help="all_tss or 5_tss.")]
Adapted = Annotated[str, typer.Option("-q", "--adapted_abc", "--q", help="Use the adapted score.")]
Contacts = Annotated[
    str | None,
    typer.Option("-f", "--contact_folder", "--f", help="Hi-C contacts, or False to estimate contact from distance."),
]
BinSize = Annotated[str | None, typer.Option("-k", "--bin_size", "--k", help="Bin size of the contacts.")]
Cutoff = Annotated[str, typer.Option("-t", "--cutoff", "--t", help="Minimum score of a link.")]
Pseudocount = Annotated[str, typer.Option("-d", "--pseudocount", "--d", help="Add a pseudocount to contacts.")]
EnhancerWindow = Annotated[
    str,
    typer.Option(
        "-m", "--enhancer_window", "--m", help="Total width of the window in which genes compete for an enhancer."
    ),
]


def stare(
    annotation: Annotation,
    output: Output,
    genome: Annotated[str, typer.Option("-g", "--genome", help="Genome sequence, as FASTA.")],
    pscm: Annotated[str | None, typer.Option("-s", "--pscm", help="Motifs as counts.")] = None,
    psem: Annotated[str | None, typer.Option("-p", "--psem", help="Motifs as energies.")] = None,
    regions: Regions = None,
    column: Column = None,
    window: Window = None,
    cores: Cores = 1,
    exclude: Exclude = None,
    genes: Genes = None,
    tss_mode: TssMode = "all_tss",
    adapted: Adapted = "True",
    contacts: Contacts = None,
    bin_size: BinSize = None,
    cutoff: Cutoff = "0.02",
    pseudocount: Pseudocount = "True",
    enhancer_window: EnhancerWindow = "5000000",
    existing: Annotated[str | None, typer.Option("-r", "--existing_abc", help="Links from an earlier run.")] = None,
    gc_content: Annotated[
        str | None, typer.Option("-y", "--gc_content", help="Default: the regions' GC share.")
    ] = None,
    decay: Annotated[
        str, typer.Option("-e", "--decay", help="Window mode: give distant regions less weight.")
    ] = "True",
    reshape: Annotated[str, typer.Option("-z", "--reshape", help="Write one binary file.")] = "False",
) -> None:
    """Gene-TF matrices, with the flags and files of STARE.sh.

    Example: cislink stare -b regions.bed -n 4+ -a genes.gtf -g genome.fa -s motifs.transfac -f False -o out
    """
    _run(StareFlags(**locals()))


def stare_abc(
    annotation: Annotation,
    output: Output,
    regions: Annotated[str, typer.Option("-b", "--bed_file", "--b", help="Regions with activity columns.")],
    column: Column = None,
    window: Window = None,
    cores: Cores = 1,
    exclude: Exclude = None,
    genes: Genes = None,
    tss_mode: TssMode = "all_tss",
    adapted: Adapted = "True",
    contacts: Contacts = None,
    bin_size: BinSize = None,
    cutoff: Cutoff = "0.02",
    pseudocount: Pseudocount = "True",
    enhancer_window: EnhancerWindow = "5000000",
) -> None:
    """gABC links, with the flags and files of STARE_ABCpp.

    Example: cislink stare-abc -b regions.bed -n 4+ -a genes.gtf -f contacts -k 5000 -o out/heart
    """
    _run(StareFlags(**locals()))


def _run(flags: StareFlags) -> None:
    limit_library_threads(flags.cores)
    from cislink.pipeline.stare_run import run_like_stare

    say(run_like_stare(flags) + f"The files are in {flags.folder}.")
