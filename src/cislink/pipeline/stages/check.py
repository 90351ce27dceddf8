from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cislink.files.store import load_parquet, save_json
from cislink.genome.assemblies import Assembly
from cislink.pipeline.disk import within_disk
from cislink.pipeline.early_checks import check_early
from cislink.pipeline.parameter_file import read_parameter_file
from cislink.pipeline.plan import Plan, make_plan
from cislink.pipeline.record import OUTLINE, outline_of
from cislink.pipeline.request import Request, make_request
from cislink.pipeline.samples import find_samples
from cislink.pipeline.settings import settings_from
from cislink.pipeline.stage import SampleFile
from cislink.pipeline.stages.genes import GENES


def run(
    out: Path,
    params_file: Annotated[Path, "The run's settings, as YAML or JSON."],
    file: Annotated[Sequence[SampleFile], "A small input: what the settings or the sheet call it, and where it is."],
    genes: Annotated[Sequence[Path], "What cislink-genes wrote, named ID.genes. Without it, nothing is checked."] = (),
    side_by_side: Annotated[int, "More samples than this are batched."] = 50,
) -> list[Path]:
    """Check the small inputs, find the samples, and decide which share elements and contacts, in plan.json."""
    settings, paths = settings_from(read_parameter_file(params_file)), {str(name): path for name, path in file}
    request = make_request(settings, paths.get(settings.input) if settings.input else None)
    by_id = {folder.name.removesuffix(".genes"): folder for folder in genes}
    plan = checked_plan(out, request, paths, by_id, side_by_side)
    save_json(out / "plan.json", asdict(plan))
    return read_by_no_stage(request, plan, paths)


def checked_plan(
    out: Path,
    request: Request,
    paths: Mapping[str, Path],
    genes: Mapping[str, Path],
    side_by_side: int,
    as_given: bool = False,
) -> Plan:
    """Also leaves in `out` what the merge must find. `as_given` is the option of the stage `regions`."""
    samples = find_samples(request, paths, as_given)
    assemblies = {Assembly.load(folder).name for folder in genes.values()}
    plan = make_plan(request, samples, side_by_side, request.settings.genome == "hg38" or assemblies == {"hg38"})
    if genes:
        motifs = check_early(request, samples, plan, paths, genes)
        listed = max(load_parquet(folder / GENES, ["listed"])["listed"].sum() for folder in genes.values())
        plan = within_disk(plan, request.settings, len(samples), int(listed), motifs)
    save_json(out / OUTLINE, asdict(outline_of(request.settings, plan, samples)))
    return plan


def read_by_no_stage(request: Request, plan: Plan, paths: Mapping[str, Path]) -> list[Path]:
    """The inputs that no stage before the merge records."""
    of_analyses = [use.location for files in plan.analyses.values() for use in files.values()]
    locations = [request.settings.input, request.settings.design, *of_analyses]
    return [paths[location] for location in request.small_files if location in locations]
