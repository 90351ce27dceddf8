"""The Python API gives what the pipeline gives."""

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import sparse

import cislink


@pytest.fixture(scope="module")
def results(simulated, tmp_path_factory):
    return cislink.run(simulated / "params.regions.yaml", outdir=tmp_path_factory.mktemp("api"), report=False)


@pytest.fixture(scope="module")
def regions(simulated):
    return pd.read_csv(simulated / "regions.bed", sep="\t").sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def genes(simulated):
    return cislink.read_genes(simulated / "genes.gtf")


@pytest.fixture(scope="module")
def affinities(simulated, regions):
    return cislink.affinities(regions, simulated / "genome.fa", simulated / "motifs.transfac")


@pytest.mark.parametrize("model", ["abc", "gabc"])
def test_scores_from_dataframes_equal_the_pipelines(results, regions, genes, simulated, model):
    links = cislink.score(regions, genes.sample(frac=1, random_state=0), model, contacts=simulated / "contacts")
    pd.testing.assert_frame_equal(links, results.links(model=model).drop(columns="model"))


def test_a_map_in_one_text_file_gives_the_pipelines_links(simulated, regions, genes, tmp_path):
    dumps = {path.name.partition("_")[0]: path for path in sorted((simulated / "contacts").iterdir())}
    pixels = pd.concat({chrom: pd.read_csv(path, sep="\t", header=None) for chrom, path in dumps.items()})
    pixels.droplevel(1).to_csv(contacts := tmp_path / "average.bed", sep="\t", header=False)
    settings = {"contacts": contacts, "models": "gabc", "motifs": None, "fasta": None, "report": False}
    run = cislink.run(simulated / "params.regions.yaml", outdir=tmp_path / "run", **settings)
    links = cislink.score(regions, genes, contacts=contacts)
    assert set(links["contact_source"]) == {"map"}
    pd.testing.assert_frame_equal(links, run.links().drop(columns="model"))


def test_every_analysis_takes_a_model_in_any_letter_case(results):
    pd.testing.assert_frame_equal(results.links(model="gABC"), results.links(model="gabc"))
    pd.testing.assert_frame_equal(results.pairs("type1", "ABC", "GENE7"), results.pairs("type1", "abc", "GENE7"))
    pd.testing.assert_frame_equal(*(results.compare(model=name)["summary"] for name in ("gABC", "gabc")))


def test_matrices_from_dataframes_equal_the_pipelines(results, regions, genes, affinities):
    matrices = cislink.gene_tf(regions, genes, affinities, results.links(model="gabc"))
    pd.testing.assert_frame_equal(matrices.loc["type2"], results.gene_tf("type2"))


def test_window_matrices_equal_the_pipelines(simulated, regions, genes, affinities, tmp_path):
    window = cislink.run(
        simulated / "params.regions.yaml", outdir=tmp_path, report=False, tf_mode="window", tf_window=20_000
    )
    matrices = cislink.gene_tf(regions, genes, affinities[["TF_type1", "ACTIVATOR"]], window=20_000)
    pd.testing.assert_frame_equal(matrices.loc["type1"], window.gene_tf("type1")[["TF_type1", "ACTIVATOR"]])


def test_affinities_keep_the_regions_order(regions, affinities):
    assert affinities.index.get_level_values("start").tolist() == regions["start"].tolist()


def test_cells_are_summed_by_group(regions, genes):
    counts = np.random.default_rng(0).poisson(1, (30, len(regions)))
    names = [f"{chrom}:{start}-{end}" for chrom, start, end in regions.iloc[:, :3].to_numpy()]
    obs = pd.DataFrame({"leiden": [0, 1, 2] * 10}, index=[f"c{n}" for n in range(30)])
    cells = anndata.AnnData(sparse.csr_matrix(counts), obs, pd.DataFrame(index=names))
    sums = pd.DataFrame({str(group): counts[group::3].sum(axis=0) for group in range(3)}, index=names)
    links = cislink.score(cells, genes, groupby="leiden", threshold=0.0201)
    for summed in (sums, anndata.AnnData(sums.T)):
        expected = cislink.score(summed, genes, threshold=0.0201)
        pd.testing.assert_frame_equal(
            links[["sample", "start", "gene_id", "score"]], expected[["sample", "start", "gene_id", "score"]], rtol=1e-5
        )


def test_a_plain_gene_table_is_enough():
    regions = pd.DataFrame({"Chromosome": [1, 1], "Start": [10_000, 30_000], "End": [10_500, 30_500], "heart": [1, 1]})
    genes = pd.DataFrame({"chrom": ["chr1"], "start": [0], "end": [900], "strand": ["+"], "gene_id": ["G"]})
    assert cislink.score(regions, genes, adapted=False)["score"].tolist() == pytest.approx([0.75, 0.25])


def test_callers_tables_are_not_changed(genes):
    regions = pd.DataFrame(
        {"chrom": "chr1", "start": [90_000, 40_000], "end": [90_500, 40_500], "a": np.float32([1, 2])}
    )
    before = regions.copy()
    cislink.score(regions, genes)
    pd.testing.assert_frame_equal(regions, before)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"type1": -1.0}, {}, "type1 has the activity -1.0 at chr"),
        ({"type1": np.nan}, {}, "type1 has the activity nan"),
        ({"remark_a": "peak"}, {}, "the column remark_a is not numeric"),
        ({"end": 5}, {}, "0 <= start < end"),
        ({"#chrom": "scaffold"}, {}, "no chromosome in common"),
        ({}, {"treshold": 1}, "no setting treshold"),
        ({}, {"model": "abd"}, "there is no model 'abd'"),
    ],
)
def test_bad_tables_are_refused(regions, genes, change, options, message):
    with pytest.raises(cislink.InputError, match=message):
        cislink.score(regions.assign(**change), genes, **options)


def test_a_results_folder_gives_any_genes_pairs(results):
    opened = cislink.open_results(str(results.folder))
    pairs = opened.pairs("type1", genes="GENE7")
    assert pairs["score"].sum() == pytest.approx(1, rel=1e-5)
    assert pairs["linked"].sum() == opened.genes("type1").set_index("gene_name").loc["GENE7", "gabc_links"]
    assert len(opened.explain("GENE7", "type1", "gabc")) == len(pairs)
    with pytest.raises(cislink.InputError, match="name one of the samples"):
        opened.elements()


@pytest.mark.parametrize("written", [False, True])
def test_analyses_return_their_tables_and_write_them_if_asked(results, simulated, tmp_path, written):
    def into(name):
        return {"outdir": tmp_path / name} if written else {}

    crispr = results.benchmark_crispr(simulated / "crispr.tsv", samples="type1", bootstrap=20, **into("crispr"))[
        "summary"
    ]
    precision = crispr.set_index("predictor")["average_precision"]
    assert precision["gabc"] > precision["distance"] + 0.2
    assert len(results.benchmark_eqtl(simulated / "eqtls.tsv", **into("eqtl"))["summary"])
    assert len(results.variants(simulated / "variants.vcf", **into("variants"))["links"])
    assert len(results.compare(**into("compare"))) > 2
    assert len(results.expression_model(samples="type1", **into("expression"))["accuracy"]) == 1
    assert len(list(tmp_path.iterdir())) == 5 * written


def test_the_strength_of_links_comes_with_their_scores(results):
    links = results.links("type1", "gabc")[::40]
    found = results.strength(links, model="gabc")
    assert len(found) == len(links) * len(results.samples)
    np.testing.assert_allclose(found.query("sample == 'type1'")["score"], links["score"], rtol=1e-5)
    with pytest.raises(cislink.InputError, match="lack gene_id"):
        results.strength(links.drop(columns="gene_id"))


def test_a_network_is_as_decoupler_takes_it(results):
    network = results.network("type1", top_percent=5)["network"]
    assert list(network.columns) == ["source", "target", "weight"]
    assert "TF_type1" in set(network["source"])


def test_a_contrast_takes_a_design_for_a_finished_run(results, write):
    design = write("design.csv", "sample,condition\ntype1,one\ntype2,two\ntype3,three\n")
    tfs = results.contrast("one:two", design=str(design), covariates=[])["tfs"].set_index("tf")["effect"]
    assert (tfs.idxmax(), tfs.idxmin()) == ("TF_type1", "TF_type2")


def test_variants_take_published_links(results, simulated):
    variants, links = str(simulated / "variants.vcf"), results.folder / "samples/type1/gabc.links.tsv.gz"
    published = cislink.variants(variants, links, gene_types="all")["links"]
    own = results.variants(variants, samples="type1", model="gabc", gene_types="all")["links"]
    assert sorted(published["gene_name"]) == sorted(own["gene_name"]) != []


def test_a_plot_takes_tracks_as_files_or_tables(results, simulated, regions):
    figure = results.plot("GENE7", tracks={"mine": regions, "from a file": str(simulated / "regions.bed")})
    assert {"mine", "from a file"} <= {text.get_text() for text in figure.findobj(Text)}
