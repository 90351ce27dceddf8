import shutil

from cislink.results.destinations import added_results, analysis_files
from cislink.results.folder import FinishedRun
from tests.results.test_formats import FORMAT_1


def test_any_folder_below_analysis_joins_the_run_and_spares_the_analyses_inside_it(tmp_path):
    results = FinishedRun(shutil.copytree(FORMAT_1, tmp_path / "results"))
    for folder, table in (("gwas/ibd", "a.tsv"), ("gwas", "old.tsv"), ("gwas", "new.tsv")):
        with analysis_files(results, results.folder / "analysis" / folder, "variants", []) as scratch:
            (scratch / "analysis.json").write_text("{}")
            (scratch / table).write_text("")
    tables = {"analysis/gwas/ibd/a.tsv", "analysis/gwas/new.tsv"}
    assert {str(path.relative_to(results.folder)) for path in results.folder.glob("analysis/**/*.tsv")} == tables
    assert tables <= added_results(results.folder).listed()
