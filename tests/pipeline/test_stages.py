"""The stages as programs that a person runs by hand."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from cislink.cli.errors import exit_status
from cislink.cli.stage import stage_app
from cislink.files.store import load_json
from cislink.pipeline.settings import FIELDS, settings_from
from cislink.pipeline.stage_settings import STAGE_SETTINGS, as_options, settings_for
from cislink.version import __version__
from tests.support.runs import contents, run

BIN = Path(__file__).resolve().parents[2] / "bin"


def stage(name, *words):
    return exit_status(lambda: stage_app(name)(list(map(str, words))))


@pytest.fixture(scope="module")
def by_hand(simulated, tmp_path_factory):
    """A folder with the stages' folders, from regions to weights and affinities by chromosome."""
    work = tmp_path_factory.mktemp("by_hand")
    assert stage("genes", "--annotation", simulated / "genes.gtf", "--out", work / "genes") == 0
    regions = "--regions", simulated / "regions.bed"
    assert stage("regions", "--genes", work / "genes", *regions, "--out", work / "set") == 0
    fasta = "--fasta", simulated / "genome.fa"
    assert stage("sequences", "--elements", work / "set", *fasta, "--out", work / "sequences") == 0
    for name, chromosomes in {"a": ["--chrom", "chr2"], "b": ["--chrom", "1", "--chrom", "chr3"]}.items():
        weights = "--elements", work / "set", "--contacts", simulated / "contacts", "--models", "gabc"
        assert stage("weights", *weights, *chromosomes, "--out", work / f"weights-{name}") == 0
        motifs = "--sequences", work / "sequences", "--motifs", simulated / "motifs.transfac"
        assert stage("affinities", *motifs, *chromosomes, "--out", work / f"affinities-{name}") == 0
    return work


def repeated(option, work, *names):
    return [word for name in names for word in (f"--{option}", work / f"{option}-{name}")]


def test_stages_run_by_hand_give_the_files_of_a_run(by_hand, simulated, tmp_path):
    scored = "--elements", by_hand / "set", *repeated("weights", by_hand, "a", "b"), "--threshold", "0.05"
    assert stage("links", *scored, "--out", tmp_path / "links") == 0
    assert stage("matrices", *scored, *repeated("affinities", by_hand, "b", "a"), "--out", tmp_path / "matrices") == 0
    files = {"regions": "regions.bed", "annotation": "genes.gtf", "fasta": "genome.fa", "motifs": "motifs.transfac"}
    inputs = {name: simulated / file for name, file in (files | {"contacts": "contacts"}).items()}
    whole = contents(run(tmp_path / "whole", **inputs, models="gabc", threshold=0.05).folder)
    made = contents(tmp_path / "links/results") | contents(tmp_path / "matrices/results")
    for name in ("samples/type1/gabc.links.tsv.gz", "samples/type3/gene_tf.parquet"):
        assert made[name] == whole[name]


@pytest.mark.parametrize(
    ("weights", "affinities", "message"),
    [
        (["b"], ["a", "b"], "the weights of chr2 are missing"),
        (["a", "b"], ["a"], "the affinities of chr1, chr3 are missing"),
        (["a", "a", "b"], ["a", "b"], "given twice"),
    ],
)
def test_every_chromosome_must_be_there_once(by_hand, tmp_path, capsys, weights, affinities, message):
    shards = *repeated("weights", by_hand, *weights), *repeated("affinities", by_hand, *affinities)
    assert stage("matrices", "--elements", by_hand / "set", *shards, "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


MERGED = ("regions", "weights", "sequences", "affinities", "links", "matrices", "export_stare")


@pytest.mark.parametrize("lost", [None, *MERGED])
def test_the_merge_fails_if_any_planned_result_is_missing(simulated, tmp_path_factory, tmp_path, capsys, lost):
    work = tmp_path_factory.getbasetemp() / "kept_work"
    if not work.exists():
        settings = yaml.safe_load((simulated / "params.regions.yaml").read_text())
        run(tmp_path / "whole", **settings, export="stare", workdir=work, batch_size=1, shard_megabases=1)
    options = {"regions": "--elements", "check": "--plan"} | {name: f"--{name}" for name in MERGED[1:4]}
    words = []
    for name in ("check", *MERGED):
        for folder in sorted(work.glob(f"{name}-*"))[name == lost :]:
            words += [options.get(name, "--part"), folder]
    assert stage("merge", *words, "--out", tmp_path / "out") == (2 if lost else 0)
    assert (tmp_path / "out/results/pipeline_info/run.json").exists() == (not lost)
    assert not lost or "missing" in (said := capsys.readouterr().err) or "incomplete" in said


def test_a_stage_keeps_off_a_folder_that_exists(simulated, write, tmp_path, capsys):
    write("out/notes.json", "mine")
    assert stage("genes", "--annotation", simulated / "genes.gtf", "--out", tmp_path / "out") == 2
    assert contents(tmp_path / "out") == {"notes.json": b"mine"}


def test_names_and_paths_may_hold_an_equals_sign(simulated, tmp_path):
    assert (
        stage("reads", "--reads", simulated / "reads/type1.atac.bam", "--assay", "atac", "--out", tmp_path / "a=b") == 0
    )
    assert stage("peaks", f"--reads==1+1={tmp_path}/a=b", "--chrom", "chr3", "--out", tmp_path / "peaks") == 0
    assert list(load_json(tmp_path / "peaks/facts.json")) == ["=1+1"]


def test_a_norm_vector_beside_a_map_is_recorded(simulated, tmp_path):
    shutil.copy(simulated / "contacts/chr1_contacts.txt.gz", tmp_path / "chr1.RAWobserved.gz")
    (tmp_path / "chr1.KRnorm").write_text("1\n" * 5000)
    assert stage("contacts", "--contacts", tmp_path / "chr1.RAWobserved.gz", "--out", tmp_path / "map") == 0
    assert [file["name"] for file in load_json(tmp_path / "map/notes.json")["inputs"]] == [
        "chr1.RAWobserved.gz",
        "chr1.KRnorm",
    ]


@pytest.mark.parametrize("name", STAGE_SETTINGS)
def test_help_explains_the_stage_and_its_options(name, capsys):
    assert stage(name, "--help") == 0
    text = capsys.readouterr().out
    assert "--out" in text
    assert all(f"--{setting.replace('_', '-')}" in text for setting in STAGE_SETTINGS[name])
    assert (BIN / f"cislink-{name.replace('_', '-')}").stat().st_mode & 0o111


def test_an_executable_finds_its_stage_by_its_name(simulated, tmp_path):
    words = "--annotation", simulated / "genes.gtf", "--out", tmp_path / "out", "--versions", tmp_path / "v.yml"
    subprocess.run([sys.executable, BIN / "cislink-genes", *words], check=True)
    assert yaml.safe_load((tmp_path / "v.yml").read_text()) == {"cislink-genes": {"cislink": __version__}}


def test_a_stage_gets_its_own_settings_and_no_others():
    settings = settings_from(
        {"regions": "r", "annotation": "g", "models": "gabc", "all_tss": "no", "threshold": "1e-3"}
    )
    assert as_options(settings_for("weights", settings)) == ["--models=gabc", "--no-all-tss"]
    with pytest.raises(AttributeError):
        _ = settings_for("weights", settings).threshold


def test_every_setting_reaches_a_stage_or_shapes_the_plan():
    of_the_plan = {"elements", "contact_resolution", "report", "compare", "train", "expression_model"}
    elsewhere = {name for name, own in FIELDS.items() if own.metadata["kind"] or own.metadata["group"] == "Execution"}
    used = {name for names in STAGE_SETTINGS.values() for name in names}
    of_the_plan |= {"gene_tf", "link_tables", "contrast", "covariates", "network", "variant_gene_types"}
    assert FIELDS.keys() - used - elsewhere == of_the_plan


def test_a_stage_records_the_users_file(simulated, tmp_path):
    command = [
        sys.executable,
        BIN / "cislink-fasta-index",
        "--fasta",
        simulated / "genome.fa",
        "--out",
        tmp_path / "out",
    ]
    subprocess.run(command, check=True)
    assert [file["name"] for file in load_json(tmp_path / "out/notes.json")["inputs"]] == ["genome.fa"]
