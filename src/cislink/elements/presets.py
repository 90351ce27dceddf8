"""ABC's reference files (Broad Institute, MIT licence): from a folder, or fetched once and cached."""

import hashlib
import os
from pathlib import Path

from cislink.base.errors import InputError, did_you_mean
from cislink.base.progress import say

COMMIT = "36e212e9eaa8da35a2f46e7a2a95922ecfc86be5"
BASE_URL = f"https://raw.githubusercontent.com/broadinstitute/ABC-Enhancer-Gene-Prediction/{COMMIT}/reference/"
GENOMES = {
    "hg38": {
        "annotation": "hg38/CollapsedGeneBounds.hg38.bed",
        "include_list": "hg38/CollapsedGeneBounds.hg38.TSS500bp.bed",
        "blocklist": "hg38/GRCh38_unified_blacklist.bed",
        "chrom_sizes": "hg38/GRCh38_EBV.no_alt.chrom.sizes.tsv",
        "ubiquitous_genes": "UbiquitouslyExpressedGenes.txt",
    },
    "hg19": {
        "annotation": "hg19/CollapsedGeneBounds.hg19.bed",
        "include_list": "hg19/CollapsedGeneBounds.hg19.TSS500bp.bed",
        "blocklist": "hg19/wgEncodeHg19ConsensusSignalArtifactRegions.bed",
        "chrom_sizes": "hg19/chrom_sizes.tsv",
        "ubiquitous_genes": "UbiquitouslyExpressedGenes.txt",
    },
}
SHA256 = {
    "UbiquitouslyExpressedGenes.txt": "d136a0269a4a5c43aea2c27a1f403646d4ddf82b75445e045a582d8f7148282b",
    "hg19/CollapsedGeneBounds.hg19.TSS500bp.bed": "beb6dabb9ea00012d645067ab78ec63cda889440dbb46a4d8db6697d122def85",
    "hg19/CollapsedGeneBounds.hg19.bed": "878a30ef4ecab079c9962d2a27a313fd250e6f47717b855045b07dc2b0bfb29c",
    "hg19/chrom_sizes.tsv": "123f9d8f55d1816019499820675f54b01dce2c0a689611a7f783ebbb91d5c3f7",
    "hg19/wgEncodeHg19ConsensusSignalArtifactRegions.bed": (
        "822b9e30054dfee3a17d60beb884353ec6aafa5402cc10738f1559162a765089"
    ),
    "hg38/CollapsedGeneBounds.hg38.TSS500bp.bed": "d5b7c813943f451ee5a53b7afc5ce01681cbddf2e6cc0a009e2e259eeaf88968",
    "hg38/CollapsedGeneBounds.hg38.bed": "b63b8cd30cdff6756316b080b85a5b1006333157dde1baae70c4a4285afd55c7",
    "hg38/GRCh38_EBV.no_alt.chrom.sizes.tsv": "2c49968ec40d099dfd03d6930c7b224688dadb415c34495f36807ccb3f0253bb",
    "hg38/GRCh38_unified_blacklist.bed": "5d214c58c07f33a4fa1d6bcfe61ff00c666510e8fee5520fc1015c5d3ef16f3b",
}


def reference_files(genome: str, folder: Path | None = None) -> dict[str, Path]:
    """A genome's annotation, include_list, blocklist, chrom_sizes and ubiquitous_genes."""
    if genome not in GENOMES:
        raise InputError(
            f"there is no preset for the genome '{genome}', only for {' and '.join(GENOMES)}."
            f"{did_you_mean(genome, GENOMES)} For any other, give --annotation."
        )
    return {role: _file(name, folder) for role, name in GENOMES[genome].items()}


def _file(name: str, folder: Path | None) -> Path:
    remedy = (
        f"Put {BASE_URL}{name} in a folder and name that with --reference-dir, "
        "or give --annotation in place of --genome."
    )
    return _fetched(name, remedy) if folder is None else _in_folder(name, folder, remedy)


def _in_folder(name: str, folder: Path, remedy: str) -> Path:
    for path in (folder / name, folder / Path(name).name):
        if path.is_file():
            if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256[name]:
                raise InputError(f"this is not the published file: its SHA-256 differs. {remedy}", path)
            return path
    raise InputError(f"the folder has no {name}. {remedy}", folder)


def _fetched(name: str, remedy: str) -> Path:
    import pooch

    filled = {variable: value for variable, value in os.environ.items() if value}
    cache = Path(filled.get("CISLINK_CACHE", pooch.os_cache("cislink"))) / f"abc-{COMMIT[:7]}"
    address = f"{filled.get('CISLINK_REFERENCE_URL', BASE_URL).rstrip('/')}/{name}"
    pooch.get_logger().setLevel("ERROR")

    def download(url: str, output: str, registry: object) -> None:
        say(f"Fetching {url}")
        pooch.HTTPDownloader(timeout=30)(url, output, registry)

    try:
        return Path(
            pooch.retrieve(address, SHA256[name], Path(name).name, cache / Path(name).parent, downloader=download)
        )
    except (OSError, ValueError) as error:
        reason = "its SHA-256 differs" if "SHA256" in str(error) else type(error).__name__
        raise InputError(f"{address} could not be fetched into {cache} ({reason}). {remedy}") from None
