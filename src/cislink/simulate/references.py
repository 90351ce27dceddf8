"""The simulated genome, annotation, motifs and normalisation reference."""

from pathlib import Path

import numpy as np
import polars as pl

from cislink.files.tsv import write_tsv
from cislink.simulate.world import ACTIVATOR, CHROMOSOMES, World

_BASES = np.frombuffer(b"ACGT", np.uint8)
_LINE = 80
_SITE_SPACING = 40
_SITES_PER_ENHANCER = 3


def write_genome(path: Path, world: World, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Random bases, with the activator's sites in promoters and each cell type's TF in its own enhancers."""
    activator_sites, genome = world.genes["activator_sites"].to_numpy(), {}
    with path.open("wb") as fasta:
        for chrom, length in CHROMOSOMES.items():
            genome[chrom] = bases = rng.integers(0, 4, length, np.uint8)
            for element in world.elements.filter(chrom=chrom).iter_rows(named=True):
                tf, sites = ACTIVATOR, activator_sites[element["gene"]] * (element["kind"] == "promoter")
                if element["specific_to"] >= 0:
                    tf, sites = f"TF_{world.cell_types[element['specific_to']]}", _SITES_PER_ENHANCER
                for start in element["start"] + 120 + _SITE_SPACING * np.arange(sites):
                    bases[start : start + len(world.motifs[tf])] = world.motifs[tf]
            lines = np.c_[_BASES[bases].reshape(-1, _LINE), np.full(length // _LINE, ord("\n"), np.uint8)]
            fasta.write(f">{chrom}\n".encode() + lines.tobytes())
    return genome


def write_annotation(path: Path, world: World) -> None:
    """Every third gene has a second TSS, 300 bases downstream."""
    rows = []
    for number, gene in enumerate(world.genes.iter_rows(named=True)):
        names = f'gene_id "{gene["gene_id"]}"; gene_name "{gene["gene_name"]}"; gene_type "protein_coding";'
        features = [("gene", 0, names)]
        features += [
            ("transcript", shift, f'{names} transcript_id "{gene["gene_id"]}.{shift}";')
            for shift in (0, 300)[: 1 + (number % 3 == 0)]
        ]
        for kind, shift, attributes in features:
            start, end = (
                (gene["start"] + shift, gene["end"]) if gene["strand"] == "+" else (gene["start"], gene["end"] - shift)
            )
            rows.append(
                f"{gene['chrom']}\tsimulated\t{kind}\t{start + 1}\t{end}\t.\t{gene['strand']}\t.\t{attributes}\n"
            )
    path.write_text("".join(rows))


def write_motifs(path: Path, world: World) -> None:
    lines = []
    for number, (name, consensus) in enumerate(world.motifs.items(), 1):
        counts = 3 + 88 * np.eye(4, dtype=int)[consensus]
        rows = [f"{position:02d}\t" + "\t".join(map(str, row)) for position, row in enumerate(counts, 1)]
        lines += [f"AC SIM{number:04d}", "XX", f"ID {name}", "XX", "PO\tA\tC\tG\tT", *rows, "XX", "//"]
    path.write_text("\n".join(lines) + "\n")


def write_normalisation_reference(path: Path) -> None:
    """A made-up table in the layout of ABC's, so that the demo needs no download."""
    quantile = np.r_[np.arange(1, 100) / 100, 0.999]
    signal = 0.3 * np.exp(4 * quantile)
    tables = [
        pl.DataFrame(
            {
                "enh_class": kind,
                "quantile": quantile,
                "rank": (size * (1 - quantile)).round(),
                "H3K27ac.RPM": factor * signal,
                "DHS.RPM": factor * signal,
            }
        )
        for kind, size, factor in (("promoter", 28_000, 1.5), ("nonpromoter", 130_000, 1.0))
    ]
    write_tsv(path, pl.concat(tables))
