"""The comparison, expression model, eQTL benchmark and variants, as commands and as steps of a run."""

import numpy as np
import polars as pl
import pytest

from cislink.base.errors import InputError
from cislink.cli.compare import compare
from cislink.cli.eqtl import eqtl
from cislink.cli.expression_model import expression
from cislink.cli.variants import variants
from cislink.report.figures.comparison import sharing_figure, upset_figure
from cislink.report.figures.expression_model import accuracy_figure, coefficient_figure
from tests.support.runs import contents, run, table
from tests.support.simulated_runs import bare_run, simulated_run


def test_commands_write_the_same_bytes_as_the_steps_of_a_run(simulated, tmp_path):
    files = {"gene_sets": "gene_sets.gmt", "eqtls": "eqtls.tsv", "variants": "variants.vcf"}
    paths = {name: simulated / file for name, file in files.items()}
    folder = simulated_run(
        simulated, compare=True, expression_model=True, **{name: str(path) for name, path in paths.items()}
    ).folder
    compare(folder, tmp_path / "compare", gene_sets=paths["gene_sets"])
    expression([folder], tmp_path / "expression")
    eqtl(folder, [paths["eqtls"]], tmp_path / "eqtl")
    variants([paths["variants"]], tmp_path / "variants", folder, fasta=simulated / "genome.fa")
    written = {name: data for name, data in contents(tmp_path).items() if "/." not in name}
    assert written == contents(folder / "analysis")
    assert {"compare/upset.svg", "expression/coefficients.png", "eqtl/recall.svg", "variants/links.svg"} <= set(written)
    assert table(tmp_path / "compare/intersections.tsv")["samples"][0] == "type1,type2,type3"


def test_an_earlier_analysis_is_replaced_whole_and_the_users_files_stay(simulated, tmp_path, write, capsys):
    write("mine.txt", "mine")
    compare(simulated_run(simulated).folder, tmp_path)
    assert (tmp_path / "tfs.svg").exists()
    compare(bare_run(simulated).folder, tmp_path)
    assert [name for name in contents(tmp_path) if name.startswith(("tfs", "mine"))] == ["mine.txt"]
    assert "TFs were skipped" in capsys.readouterr().err


def test_variants_in_no_element_give_empty_tables_and_a_note(simulated, tmp_path, write):
    variants([write("v.bed", "chr1\t5\t6\n")], tmp_path / "out", bare_run(simulated).folder)
    assert table(tmp_path / "out/links.tsv.gz").is_empty()
    assert "0 of the 1 variants lie in an element" in (tmp_path / "out/notes.txt").read_text()


@pytest.mark.parametrize("setting", ["gene_sets", "eqtls", "variants"])
def test_a_bad_file_stops_the_run_before_any_task(simulated, tmp_path, write, capsys, setting):
    inputs = {"regions": str(simulated / "regions.bed"), "annotation": str(simulated / "genes.gtf"), "compare": True}
    with pytest.raises(InputError, match=r"bad\.txt"):
        run(tmp_path / "out", **inputs, **{setting: str(write("bad.txt", "nothing\n"))})
    assert "[1/" not in capsys.readouterr().err


@pytest.mark.parametrize("count", [1, 20, 1000])
def test_figures_stay_within_a_page(count):
    names = [f"$CD4+ T/NK cells of a donor with a very long name$ {row}" for row in range(count)]
    samples = pl.DataFrame({"sample": names}).with_columns(links=9, unique_links=2, pearson=0.5, pearson_sd=0.1)
    models = samples.with_columns(matrix=pl.lit("gabc"), feature=pl.lit("TF"), coefficient=0.0, is_tf=True)
    figures = [
        upset_figure(samples, pl.DataFrame({"links": [7, 2], "samples": [names, names[:1]]})),
        sharing_figure(np.array([1, count]), count),
        accuracy_figure(models),
        coefficient_figure(models),
    ]
    for figure in figures:
        figure.draw_without_rendering()
        assert figure.get_tightbbox().size.max() < 10
