import pytest

from cislink.base.errors import InputError
from cislink.pipeline.parameter_file import read_parameter_file
from cislink.pipeline.settings import settings_from
from cislink.results.folder import FinishedRun
from tests.support.runs import cli

BASE = {"regions": "r.bed", "annotation": "a.gtf"}


@pytest.mark.parametrize(
    ("given", "name", "value"),
    [
        ({"gabc-window": "5e5"}, "gabc_window", 500_000),
        ({"gabcWindow": "500,000"}, "gabc_window", 500_000),
        ({"Threshold": "1e-3"}, "threshold", 0.001),
        ({"threshold": 0}, "threshold", 0),
        ({"all_pairs": "Yes"}, "all_pairs", True),
        ({"models": "gABC, ABC"}, "models", ("abc", "gabc")),
        ({"models": "both"}, "models", ("abc", "gabc")),
        ({"models": ["gabc"]}, "models", ("gabc",)),
        ({"contacts": "a.mcool::/resolutions/10000"}, "contact_resolution", 10_000),
        ({"genome": "HG38"}, "genome", "hg38"),
        ({"activity_columns": 4}, "activity_columns", "4"),
        ({"activity_columns": [4, 7]}, "activity_columns", "4,7"),
        ({"threshold": None}, "threshold", None),
        ({"contrast": "day 7:Day 0, KO:WT"}, "contrast", ("day 7:Day 0", "KO:WT")),
        ({"contrast": ["KO:WT", "KO:WT"], "covariates": ["donor", "age"]}, "covariates", "donor,age"),
        ({"link_tables": "false"}, "link_tables", False),
    ],
)
def test_settings_are_read_as_people_type_them(given, name, value):
    assert getattr(settings_from(BASE | given), name) == value


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"treshold": 1}, "there is no setting 'treshold'. Did you mean 'threshold'?"),
        ({"threshold": "2"}, "--threshold is '2', but it should be less than or equal to 1"),
        ({"threshold": "nan"}, "--threshold is 'nan'"),
        ({"models": "abd"}, "--models is 'abd', but it should be 'auto', 'abc', 'gabc'"),
        ({"input": "s.csv"}, "give only one of --input and --regions"),
        ({"top_peaks": 5}, "--top-peaks has no effect without --input"),
        ({"normalisation": "rank"}, "--normalisation has no effect without --input"),
        ({"hic_gamma": 1}, "--hic-gamma has no effect without --hic-scale"),
        ({"models": "gabc", "export": "abc"}, "--export abc needs abc among --models"),
        ({"models": "abc", "gabc_window": 5}, "--gabc-window has no effect without gabc among --models"),
        ({"fasta": "g.fa", "motifs": "m", "tf_window": 5}, "--tf-window has no effect"),
        ({"gene_tf": False}, "--gene-tf has no effect without --motifs"),
        ({"export": "gene-tf"}, "--export gene-tf needs --motifs"),
        ({"fasta": "g.fa", "motifs": "m", "export": "stare", "gene_tf": False}, "Leave out --no-gene-tf"),
        ({"variant_chain": "a.chain"}, "--variant-chain has no effect without --variants"),
        ({"regions": None, "input": "s", "contrast": "A:B", "elements": "own"}, "Leave out --elements own"),
        ({"annotation": None}, "give the genes"),
        ({"annotation": None, "genome": "mm39"}, "give the genes with --annotation"),
        ({"export": "both"}, "--export is 'both', but it should be 'abc', 'stare'"),
        ({"threshold": 0.1, "models": "abc", "abc_threshold": 0.2}, "--threshold has no effect when each model"),
        ({"regions": None, "fasta": "g.fa", "motifs": "m", "all_pairs": True}, "--all-pairs has no effect"),
        ({"regions": None, "input": "s", "normalisation": "none", "qnorm_reference": "q"}, "--qnorm-reference has no"),
    ],
)
def test_a_wrong_or_unused_setting_is_refused(given, message):
    with pytest.raises(InputError) as refusal:
        settings_from(BASE | given)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "outdir: 007\nmodels: [abc]\nthreshold: null\n",
        "\ufeff# notes\r\nOutDir:\t'007'\r\nmodels:\r\n  - abc\r\nthreshold:".replace("OutDir", "Outdir"),
        '{"outdir": "007", "models": ["abc"], "threshold": null}',
    ],
)
def test_a_parameter_file_keeps_text_as_text(write, text):
    assert read_parameter_file(write("p.yaml", text)) == {"outdir": "007", "models": ["abc"], "threshold": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", "line 3: 'a' is set twice"),
        ("a: [1\n", "not valid YAML"),
        ("a=1\n", "expected lines such as"),
    ],
)
def test_a_bad_parameter_file_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_parameter_file(write("p.yaml", text))


def test_the_command_line_wins_over_the_file(simulated, write, tmp_path):
    file = write(
        "p.yaml", f"regions: {simulated}/regions.bed\nannotation: {simulated}/genes.gtf\nthreshold: 0.5\nreport: no\n"
    )
    assert cli("run", "--params-file", file, "--threshold", "0.25", "--outdir", tmp_path / "out")[0] == 0
    settings = FinishedRun(tmp_path / "out").run["settings"]
    assert (settings["threshold"], settings["report"]) == (0.25, False)
