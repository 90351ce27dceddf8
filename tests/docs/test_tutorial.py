"""The tutorial and the README's first example, on the copies in ../shared of the files that they download."""

import gzip
import re
import shutil
from string import Template

import polars as pl
import pytest

from cislink.results.folder import FinishedRun
from tests.docs.pages import ROOT, blocks, run_commands
from tests.support.folder_server import serving_folder
from tests.support.runs import table

TUTORIAL = ROOT / "docs/tutorial.md"
THIS = "tests/docs/test_tutorial.py"
CHAIN = "hg38ToHg19.over.chain.gz"
# By the file's name in its URL.
COPIES = {
    "wgEncodeAwgDnaseUwdukeK562UniPk.narrowPeak.gz": "elements/K562.DNase.hg19.narrowPeak.gz",
    "wgEncodeBroadHistoneK562H3k27acStdPk.broadPeak.gz": "elements/K562.H3K27ac.hg19.broadPeak.gz",
    "wgEncodeAwgDnaseUwdukeGm12878UniPk.narrowPeak.gz": "elements/GM12878.DNase.hg19.narrowPeak.gz",
    "wgEncodeBroadHistoneGm12878H3k27acStdPk.broadPeak.gz": "elements/GM12878.H3K27ac.hg19.broadPeak.gz",
    "Jaspar_Hocomoco_Kellis_human_transfac.txt": "motifs/human818.transfac",
    "chr20.fa.gz": "genome/hg19.chr20.fa.gz",
    "IBD.sig.varList.tsv": "gwas/IBD.Huang2017.hg19.tsv",
    "variant.list.txt": "gwas/UKBB.MCHC.hg38.tsv.gz",
}
CONTROL_REGION = pl.col("start").is_between(5_296_000, 5_313_000) & (pl.col("gene_name") == "HBG2")


def stand_in_chain(data):
    """../shared lacks the chain, but has some MCHC variants on both assemblies. Each lifts its surroundings."""
    hg19 = table(data / "gwas/UKBB.five_traits.hg19.tsv.gz").filter(trait="MCHC").select("rsid", lifted="position")
    known = table(data / COPIES["variant.list.txt"]).join(hg19, on="rsid").unique(["chr", "position"])
    position = pl.col("position")
    stretches = known.sort("chr", "position").select(
        "chr",
        start=pl.max_horizontal(position - 50_000, (position + position.shift(1).over("chr")) // 2),
        end=pl.min_horizontal(position + 50_000, (position + position.shift(-1).over("chr")) // 2),
        shift=pl.col("lifted") - position,
    )
    lengths = [
        dict(line.split() for line in (data / "reference" / file).read_text().splitlines())
        for file in ("hg38/GRCh38_EBV.no_alt.chrom.sizes.tsv", "hg19/chrom_sizes.tsv")
    ]
    return "".join(
        f"chain 1 {chrom} {lengths[0][chrom]} + {start} {end} "
        f"{chrom} {lengths[1][chrom]} + {start + shift} {end + shift} {number}\n{end - start}\n\n"
        for number, (chrom, start, end, shift) in enumerate(stretches.iter_rows(), 1)
    )


def downloads():
    """Each file that the tutorial downloads, and its URL."""
    script = "".join(blocks(TUTORIAL, "sh", THIS))
    script = Template(script).substitute(dict(re.findall(r"(?m)^(\w+)=(.*)", script)))
    return dict(re.findall(r"(?m)^curl -fLo (\S+) (\S+)", script))


def follow(script, folder, shared):
    with serving_folder(shared / "data/reference") as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CISLINK_REFERENCE_URL", url)
        patch.setenv("CISLINK_CACHE", str(folder / "cache"))
        patch.chdir(folder)
        run_commands(re.sub(r"(?m)^(curl|python3) .*", "", script))
    return FinishedRun(folder / "results")


@pytest.fixture(scope="module")
def results(shared, tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("tutorial"), shared / "data"
    for name, url in downloads().items():
        if url.endswith(CHAIN):
            (folder / name).write_bytes(gzip.compress(stand_in_chain(data).encode()))
        else:
            shutil.copyfile(data / COPIES[url.rpartition("/")[2]], folder / name)
    (folder / "samples.csv").write_text(*blocks(TUTORIAL, "csv"))
    return follow("".join(blocks(TUTORIAL, "sh", THIS)), folder, shared)


def stated_rows(header):
    """The rows of the tutorial's table that starts with this header."""
    rows = TUTORIAL.read_text().partition(header)[2].partition("\n\n")[0].splitlines()[2:]
    assert rows
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def links_of(results, sample):
    return table(results.folder / f"samples/{sample}/learned.links.tsv.gz")


def test_both_samples_pass_their_checks(results):
    assert [check["level"] for check in results.run["checks"]] == ["note"]
    assert [len(links_of(results, sample)) for sample in results.samples] == pytest.approx([140_000] * 2, rel=0.05)


def test_globin_belongs_to_k562_and_cd19_to_gm12878(results):
    k562, gm12878 = (links_of(results, sample) for sample in ("K562", "GM12878"))
    assert len(k562.filter(CONTROL_REGION)) >= 4
    assert len(gm12878.filter(gene_name="CD19")) >= 4
    assert k562.filter(gene_name="CD19").is_empty()
    genes = table(results.folder / "samples/GM12878/genes.tsv.gz")
    assert genes.filter(gene_name="HBG2")["learned_status"].item() == "the promoter is closed"


def test_a_quarter_of_the_links_are_specific(results):
    folder = results.folder / "analysis/compare"
    assert table(folder / "summary.tsv")["unique_share"].to_list() == pytest.approx([0.25] * 2, abs=0.05)
    assert set(table(folder / "links.tsv.gz").filter(CONTROL_REGION)["unique_to"]) == {"K562"}


@pytest.mark.parametrize(
    ("sample", "first", "following"),
    [("K562", ["GATA1", "TAL1"], ["NFE2", "KLF1"]), ("GM12878", ["IRF4"], ["SPI1", "SPIB", "NFKB1"])],
)
def test_the_known_regulators_lead(results, sample, first, following):
    tfs = table(results.folder / "analysis/compare/tfs.tsv").filter(sample=sample)
    family, ranked = dict(tfs["tf", "family"].iter_rows()), tfs["family"].unique(maintain_order=True).to_list()
    assert {family[tf] for tf in first} == {ranked[0]}
    assert {family[tf] for tf in following} <= set(ranked[1:5])


def test_each_trait_is_enriched_in_its_cell_type(results):
    for trait, sample, enrichment, significant in stated_rows("| Trait | Cell line | Enrichment"):
        found = table(results.folder / f"analysis/{trait}/enrichment.tsv").filter(sample=sample)
        assert found["enrichment"].item() == pytest.approx(float(enrichment), rel=0.15)
        assert (found["fdr"].item() < 0.01) == (significant == "yes")


def test_the_stated_genes_rank_first(results):
    for trait, variant, *stated, _ in stated_rows("| Trait | Variant | Top gene"):
        found = table(results.folder / f"analysis/{trait}/loci.tsv").filter(best_variant=variant, rank=1)
        assert found["gene_name", "nearest_gene", "best_sample"].rows() == [tuple(stated)]


@pytest.mark.parametrize("trait", ["IBD", "MCHC"])
def test_a_quarter_of_the_credible_sets_get_a_link(results, trait):
    loci = table(results.folder / f"analysis/{trait}/loci.tsv")
    linked = loci.filter(status="linked")["credible_set"].n_unique()
    assert linked / loci["credible_set"].n_unique() == pytest.approx(0.25, abs=0.07)


def test_the_commands_make_every_figure_of_the_page(results):
    made = {path.name for path in results.folder.parent.rglob("*.png")}
    assert set(re.findall(r"\(images/(.*?)\)", TUTORIAL.read_text())) <= made


def test_the_readme_links_globin_from_the_same_urls(shared, tmp_path, write):
    """Only chr11 is served, since the tutorial already runs the whole genome."""
    sheet = (ROOT / "assets/samples.encode.csv").read_text()
    urls = re.findall(r"https://\S+", sheet)
    assert set(urls) <= set(downloads().values())
    for name in (url.rpartition("/")[2] for url in urls):
        peaks = gzip.decompress((shared / "data" / COPIES[name]).read_bytes())
        write(f"served/{name}", gzip.compress(b"".join(re.findall(rb"(?m)^chr11\t.*\n", peaks)), 1))
    with serving_folder(tmp_path / "served") as url:
        write("assets/samples.encode.csv", re.sub(r"https://\S+/", f"{url}/", sheet))
        results = follow("".join(blocks(ROOT / "README.md", "sh", THIS)), tmp_path, shared)
    assert len(links_of(results, "K562").filter(CONTROL_REGION)) >= 4
    assert (tmp_path / "HBG2.png").is_file()
