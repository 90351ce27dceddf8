from pathlib import Path

from cislink.interop.e2g_files import write_igvf, write_predictions
from cislink.pipeline.stage import ResultsFolder, published
from cislink.predictors.e2g import E2g
from cislink.predictors.e2g_variants import FAMILIES
from cislink.predictors.opening import open_model
from cislink.results import file_names
from cislink.results.folder import FinishedRun


def run(out: Path, results: ResultsFolder) -> None:
    """Write the links of ENCODE-rE2G and scE2G as their own files or in the IGVF format, as the run asked."""
    finished = FinishedRun(results)
    exports, all_pairs = (finished.run["settings"][name] for name in ("export", "all_pairs"))
    for name in finished.samples:
        folder, sample = f"{file_names.SAMPLES}/{finished.record(name)['folder']}", finished.sample(name)
        for family in (family for family in FAMILIES if family in finished.models):
            model = open_model(finished, sample, family)
            assert isinstance(model, E2g)
            if "e2g" in exports:
                write_predictions(model, published(out, f"{folder}/{model.variant.name}"), all_pairs)
            if "igvf" in exports:
                write_igvf(model, published(out, f"{folder}/{family}.igvf.tsv.gz"))
            if "igvf" in exports and all_pairs:
                write_igvf(model, published(out, f"{folder}/{family}.all_pairs.igvf.tsv.gz"), all_pairs=True)
