"""The usual assemblies, and what a run's inputs say about the one that they are on."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from itertools import takewhile
from pathlib import Path
from statistics import median

import polars as pl

from cislink.base.errors import InputError
from cislink.files.store import load_json, save_json
from cislink.files.text import lines
from cislink.genome.chromosomes import alias, match_names, require_shared
from cislink.genome.displacement import displacement
from cislink.genome.genes import gene_reach
from cislink.genome.intervals import extents

FILE_NAME = "assembly.json"
# Shifted or soft-clipped reads can reach this far past a chromosome's end.
READ_OVERHANG = 1000
# Genes and peaks reach into this last share of most chromosomes.
_UNUSED_END = 0.003


def _numbered(*lengths: int) -> dict[str, int]:
    return {f"chr{name}": length for name, length in zip([*range(1, len(lengths) - 1), "X", "Y"], lengths)}


# fmt: off
LENGTHS = {
    "hg19": _numbered(
        249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022, 141213431, 135534747,
        135006516, 133851895, 115169878, 107349540, 102531392, 90354753, 81195210, 78077248, 59128983, 63025520,
        48129895, 51304566, 155270560, 59373566,
    ),
    "hg38": _numbered(
        248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636, 138394717, 133797422,
        135086622, 133275309, 114364328, 107043718, 101991189, 90338345, 83257441, 80373285, 58617616, 64444167,
        46709983, 50818468, 156040895, 57227415,
    ),
    "mm10": _numbered(
        195471971, 182113224, 160039680, 156508116, 151834684, 149736546, 145441459, 129401213, 124595110, 130694993,
        122082543, 120129022, 120421639, 124902244, 104043685, 98207768, 94987271, 90702639, 61431566, 171031299,
        91744698,
    ),
    "mm39": _numbered(
        195154279, 181755017, 159745316, 156860686, 151758149, 149588044, 144995196, 130127694, 124359700, 130530862,
        121973369, 120092757, 120883175, 125139656, 104073951, 98008968, 95294699, 90720763, 61420004, 169476592,
        91455967,
    ),
}
# fmt: on
# The IGVF consortium's accession of hg38.
IGVF_HG38 = "IGVFDS0280IQAI"
_OFFICIAL_NAMES = {"GRCh37": "hg19", "GRCh38": "hg38", "GRCm38": "mm10", "GRCm39": "mm39"}
_BY_LENGTH = {(alias(chrom), length): name for name, sizes in LENGTHS.items() for chrom, length in sizes.items()}


def assembly_with(chrom: str, length: int) -> str | None:
    """The usual assembly in which a chromosome has this length."""
    return _BY_LENGTH.get((alias(chrom), length))


def described(source: object, chrom: str, length: int) -> str:
    """A source of a length, with the assembly's name if it is a usual one and the source does not say so."""
    name = assembly_with(chrom, length)
    return f"{source} ({name})" if name and not str(source).endswith(f" {name}") else str(source)


@dataclass
class Assembly:
    """Each chromosome's stated length and furthest used position, with the file that gave it.

    Adding a file that contradicts the earlier ones raises an error. Mitochondria are exempt, because hg19 and GRCh37
    differ only there. With `trusted`, the user has insisted, so nothing is inferred from where the data lie.
    """

    lengths: dict[str, tuple[int, str]] = field(default_factory=dict)
    reach: dict[str, tuple[int, str]] = field(default_factory=dict)
    trusted: bool = False

    @property
    def name(self) -> str | None:
        """hg19, hg38, mm10 or mm39, if the stated lengths are of one of them."""
        names = {assembly_with(chrom, length) for chrom, (length, _) in self.lengths.items()} - {None}
        return names.pop() if len(names) == 1 else None

    def likely_name(self) -> str | None:
        """If no lengths are stated: the one usual assembly whose chromosomes the data fill to their ends."""
        if self.lengths:
            return None
        names = []
        for name, lengths in LENGTHS.items():
            unused = [1 - self.reach[chrom][0] / lengths[own] for chrom, own in _same_chromosomes(self.reach, lengths)]
            if unused and min(unused) >= 0 and median(unused) < _UNUSED_END:
                names.append(name)
        return names[0] if len(names) == 1 else None

    def add_lengths(self, source: Path | str, lengths: Mapping[str, int]) -> None:
        """Take in the chromosome lengths that a file states."""
        for chrom, known in _same_chromosomes(lengths, self.lengths):
            length, other = self.lengths[known]
            if lengths[chrom] != length:
                raise InputError(
                    f"{chrom} is {lengths[chrom]:,} bases long in {described(source, chrom, lengths[chrom])} but "
                    f"{length:,} in {described(other, chrom, length)}. These are different assemblies; "
                    "use files from one."
                )
        for chrom, known in _same_chromosomes(lengths, self.reach):
            _require_fit(chrom, *self.reach[known], lengths[chrom], source)
        stated = match_names(lengths, self.lengths)
        self.lengths |= {chrom: (int(n), _short(source)) for chrom, n in lengths.items() if chrom not in stated}

    def add_reach(self, source: Path | str, extents: Mapping[str, int], overhang: int = 0) -> None:
        """Take in how far a file's data reach on each chromosome. They may pass its end by `overhang`."""
        for chrom, known in _same_chromosomes(extents, self.lengths):
            _require_fit(chrom, extents[chrom] - overhang, source, *self.lengths[known])
        spelling = match_names(extents, self.reach)
        for chrom, extent in extents.items():
            known = spelling.get(chrom, chrom)
            self.reach[known] = max(self.reach.get(known, (0, "")), (int(extent) - overhang, _short(source)))

    def add_regions(self, source: Path | str, regions: pl.DataFrame, genes: pl.DataFrame) -> None:
        """Take in a user's regions or peaks, which must fit the genes."""
        require_shared(extents(regions), source, extents(genes), "the annotation")
        self.add_reach(source, extents(regions))
        self.require_promoters(source, regions, genes)

    def require_promoters(self, source: Path | str, elements: pl.DataFrame, genes: pl.DataFrame) -> None:
        """Stop if peaks or regions show the pattern of the genes' promoters, but in another place."""
        if not self.trusted and (found := displacement(elements, genes)):
            raise InputError(
                f"{source} and the annotation are from different assemblies. For example, of {found.genes} genes from "
                f"{found.chrom}:{found.start:,} on, {found.in_place} have an element on their promoter, but "
                f"{found.displaced} would if they were moved by {found.shift:+,} bases. Use files from one assembly, "
                "or skip this check with --no-check-assembly."
            )

    def save(self, folder: Path) -> None:
        save_json(folder / FILE_NAME, asdict(self))

    @staticmethod
    def load(folder: Path) -> "Assembly":
        """What `save` wrote into a folder. Results of earlier versions have nothing, and so contradict nothing."""
        if not (folder / FILE_NAME).exists():
            return Assembly()
        record = load_json(folder / FILE_NAME)
        lengths, reach = ({chrom: tuple(fact) for chrom, fact in record[key].items()} for key in ("lengths", "reach"))
        return Assembly(lengths, reach, record["trusted"])


def assembly_of_genes(
    annotation: Path | None,
    genes: pl.DataFrame,
    genome: str | None = None,
    sizes: tuple[Path, Mapping[str, int]] | None = None,
    check: bool = True,
) -> Assembly:
    """What `--genome`, a file of chromosome sizes and the annotation say. Every other input is added to this."""
    assembly = Assembly(trusted=not check)
    if genome:
        assembly.add_lengths(f"--genome {genome}", LENGTHS[genome])
    if sizes:
        assembly.add_lengths(*sizes)
    if check:
        reach = gene_reach(genes)
        if annotation and (named := _named_in_header(annotation, reach)):
            assembly.add_lengths(f"{annotation.name}, whose header says {named}", LENGTHS[named])
        assembly.add_reach(annotation if annotation else "the annotation", reach)
    return assembly


def _named_in_header(annotation: Path, reach: Mapping[str, int]) -> str | None:
    """The assembly that GENCODE, Ensembl and NCBI name above the genes, unless the genes do not fit into it."""
    named = None
    for _, line in takewhile(lambda numbered: numbered[1].startswith("#"), lines(annotation)):
        if re.match(r"#[#!](description|genome-build|genome-version)\b", line):
            # The last one counts: "the human genome (GRCh38), version 44, mapped to GRCh37".
            for official in re.findall("|".join(_OFFICIAL_NAMES), line):
                named = _OFFICIAL_NAMES[official]
        elif not named and (region := re.match(r"##sequence-region\s+(\S+)\s+1\s+(\d{1,12})\b", line)):
            # Some tools write only the span of the features here, so an unknown length means nothing.
            named = assembly_with(region[1], int(region[2]))
    if named and all(reach[chrom] <= LENGTHS[named][own] for chrom, own in _same_chromosomes(reach, LENGTHS[named])):
        return named
    return None


def _same_chromosomes(names: Mapping[str, object], others: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(name, other) for name, other in match_names(names, others).items() if alias(name) != "m"]


def _require_fit(chrom: str, position: int, source: Path | str, length: int, length_source: Path | str) -> None:
    if position > length:
        raise InputError(
            f"{source} reaches position {position:,} on {chrom}, which is only {length:,} bases long in "
            f"{described(length_source, chrom, length)}. These look like different assemblies; use files from one."
        )


def _short(source: Path | str) -> str:
    """Stored results hold no folder names, which differ between machines and engines."""
    return Path(source).name
