import re

import pytest

from cislink.pipeline.schema import generated_files
from cislink.pipeline.stage_settings import STAGE_SETTINGS
from cislink.version import __version__
from tests.support.nextflow import OLDEST, ROOT, STRICT, Nextflow, digests, simulated, without_nextflow


@pytest.fixture(scope="module")
def from_reads(tmp_path_factory):
    nextflow = Nextflow(tmp_path_factory.mktemp("reads") / "launch folder", outdir="my results")
    as_by_default = "params.shard_megabases = null\nparams.batch_size = null\n"
    return nextflow, nextflow.run("-profile", "test", config=as_by_default).succeeded()


def test_the_test_profile_gives_the_files_of_cislink_run(from_reads, tmp_path):
    found = digests(from_reads[0].results)
    assert {"report.html", "samples/type2/gene_tf.parquet", "multiqc/cislink_mqc_versions.yml"} <= found.keys()
    assert found == without_nextflow(tmp_path / "local", **simulated(tmp_path / "data"), threads=2)


def test_tasks_fan_out_by_chromosome_and_cell_type(from_reads):
    stages = "peaks-{}-chr{}", "weights-own-{}-chr{}", "affinities-own-{}-chr{}", "links-{}", "matrices-{}"
    wanted = {stage.format(sample, number) for stage in stages for sample in ("type1", "type2") for number in (1, 2, 3)}
    assert wanted <= from_reads[1].ran


def test_a_task_stages_only_the_files_that_it_works_on(from_reads):
    nextflow, done = from_reads

    def staged(name):
        (folder,) = nextflow.folder.glob(f"work/{done.attempts(name)[0]['hash']}*")
        return {path.name for path in folder.rglob("*") if path.is_symlink()}

    assert staged("check-run") == {
        "parameters.json",
        "genes.genes",
        "samples.csv",
        "motifs.transfac",
        "qnorm_reference.tsv",
    }
    assert staged("reads-type1.atac.bam") == {"type1.atac.bam"}
    assert staged("peaks-type2-chr1") == {"type2.atac.bam.reads"}
    assert staged("weights-own-type1-chr2") == {"own-type1.elements", "chr2_contacts.txt.gz"}


def test_pipeline_info_has_nextflows_reports(from_reads):
    reports = from_reads[0].results.glob("pipeline_info/execution_*")
    kinds = sorted(path.name.rpartition("_")[2] for path in reports if path.stat().st_size)
    assert kinds == ["dag.html", "report.html", "timeline.html", "trace.txt"]


def test_single_cells_under_the_strict_parser(tmp_path):
    nextflow = Nextflow(tmp_path, STRICT)
    done = nextflow.run("-profile", "test_single_cell", report="false", threads=1, gene_tf="false").succeeded()
    settings = simulated(tmp_path / "data", "params.single_cell.yaml") | {"gene_tf": "false"}
    assert digests(nextflow.results) == without_nextflow(tmp_path / "local", **settings, report="false", threads=2)
    assert {task["cpus"] for task in done.tasks} == {"1"}
    assert "undefined parameter" not in done.output


def test_a_stub_run_within_caps_on_a_small_machine(tmp_path):
    nextflow = Nextflow(tmp_path)
    # The Java runtime then reports one core, as a container's limit would make it.
    nextflow.environment["NXF_OPTS"] = "-XX:ActiveProcessorCount=1"
    arguments = "-profile", "test_single_cell", "-stub-run"
    done = nextflow.run(
        *arguments,
        compare="true",
        models="auto,re2g",
        export="abc,stare,e2g,tracks,anndata",
        max_memory="1.GB",
        max_time="1.h",
    ).succeeded()
    others = {"reference", "regions", "cell_matrix", "promoters", "reads", "rna", "correlation"}
    assert {name.partition("-")[0] for name in done.ran} >= STAGE_SETTINGS.keys() - others
    assert {(task["cpus"], task["memory"]) for task in done.tasks} == {("1", "1 GB")}
    assert digests(nextflow.results) == {}


def test_a_preview_runs_nothing_and_reports_no_error(tmp_path):
    nextflow = Nextflow(tmp_path)
    done = nextflow.run("-profile", "test", "-preview").succeeded()
    assert "Error" not in done.output
    assert digests(nextflow.results) == {}


def test_memory_requests_fit_the_machine(tmp_path, write):
    regions, genes = write("regions.bed", "chr1\t1\t9\t5\n"), write("genes.bed", "")
    huge = "process { withName: REQUEST { memory = 900.TB } }"
    done = Nextflow(tmp_path).run(regions=regions, annotation=genes, config=huge)
    done.refused(f"{genes}: the file is empty: it holds no gene")


@pytest.mark.parametrize(
    ("release", "profiles", "wanted"),
    [
        (OLDEST, "docker,awsbatch", ["docker.enabled = true", "process.executor = 'awsbatch'"]),
        (OLDEST, "conda,slurm", ["conda.enabled = true", "process.executor = 'slurm'"]),
        (OLDEST, "singularity", ["singularity.enabled = true"]),
        (STRICT, "podman,googlebatch", ["podman.enabled = true", "process.executor = 'google-batch'"]),
    ],
)
def test_profiles_combine_and_keep_the_common_settings(tmp_path, release, profiles, wanted):
    lines = Nextflow(tmp_path, release).config(profiles)
    assert {*wanted, "process.maxRetries = 2", "env.PYTHONNOUSERSITE = '1'"} <= set(lines)


def test_generated_files_are_current():
    assert [name for name, text in generated_files().items() if (ROOT / name).read_text() != text] == []


@pytest.mark.parametrize("name", ["nextflow.config", "containers/environment.yml"])
def test_the_version_is_the_packages(name):
    assert set(re.findall(r"(?:version = '|cislink[:-])(\d+\.\d+\.\d+)", (ROOT / name).read_text())) == {__version__}


def test_the_example_parameters_are_valid():
    from cislink.pipeline.parameter_file import read_parameter_file
    from cislink.pipeline.settings import settings_from

    assert settings_from(read_parameter_file(ROOT / "assets/params.example.yaml")).genome == "hg38"
