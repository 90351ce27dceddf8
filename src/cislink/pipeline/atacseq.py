"""Where nf-core/atacseq 1.2 and 2.x keep the filtered alignments of each library."""

import posixpath
import re

# Version 2 has a folder for each aligner. Version 1 has only BWA.
_FOLDERS = {
    **{f"{aligner}/merged_library": "REP" for aligner in ("bwa", "bowtie2", "chromap", "star")},
    "bwa/mergedLibrary": "R",
}
_RUN = re.compile(r"(.+)_(?:REP|R)(\d+)_T\d+")


def library_of(name: str, replicate: str | None) -> tuple[str, str] | None:
    """The sample and replicate of a design's row. The pipeline's own copies of a design have both in the name."""
    found = _RUN.fullmatch(name)
    if found and replicate in (None, found[2]):
        return found[1], found[2]
    return (name, replicate) if replicate and replicate.isdecimal() else None


def results_folders(given: str | None, design: str) -> list[str]:
    """Unless it is given, the folder is that whose `pipeline_info` holds the design, or `results` beside the design."""
    if given:
        return [given]
    beside = posixpath.dirname(design)
    if posixpath.basename(beside) == "pipeline_info":
        return [posixpath.dirname(beside)]
    return [posixpath.join(beside, "results"), beside if beside else ".", posixpath.join(beside, "..")]


def bam_locations(sample: str, replicate: str, folders: list[str]) -> list[str]:
    """Where a library's BAM file may be, the likeliest place first. A folder may also hold the files themselves."""
    places = [*_FOLDERS.items(), ("", "REP"), ("", "R")]
    return [
        posixpath.join(folder, below, f"{sample.replace(' ', '_')}_{mark}{int(replicate)}.mLb.clN.sorted.bam")
        for folder in folders
        for below, mark in places
    ]
