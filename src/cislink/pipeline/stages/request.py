from pathlib import Path
from typing import Annotated

from cislink.base.errors import InputError
from cislink.elements.presets import GENOMES
from cislink.files.store import save_json
from cislink.pipeline.parameter_file import read_parameter_file
from cislink.pipeline.request import make_request
from cislink.pipeline.settings import settings_from
from cislink.pipeline.stage_settings import options_by_stage
from cislink.pipeline.tasks import code_signature
from cislink.version import __version__


def run(
    out: Path,
    params_file: Annotated[Path, "The run's settings, as YAML or JSON."],
    sheet: Annotated[Path | None, "The sample sheet that they name."] = None,
    pipeline_version: Annotated[str, "Stop unless the package has this version."] = __version__,
) -> None:
    """Check the settings and the sample sheet, and list the files that they name, in request.json."""
    if pipeline_version != __version__:
        raise InputError(
            f"the pipeline is version {pipeline_version}, but its tasks have the package cislink {__version__}. "
            "Use the package or the image of the same release."
        )
    settings = settings_from(read_parameter_file(params_file))
    if settings.workdir:
        raise InputError("--workdir is for `cislink run`. Nextflow's own option is -work-dir, with one dash.")
    request = make_request(settings, sheet)
    record = {
        "code": code_signature(),
        "options": options_by_stage(settings),
        "inputs": request.files,
        "locations": [
            {"location": place, "fallbacks": request.fallbacks.get(place, []), "missing": missing}
            for place, missing in request.missing_messages().items()
        ],
        "checked": request.small_files,
        "annotations": [{"id": name, "location": place} for place, name in request.annotations.items()],
        "genome": settings.genome,
        "reference": {place: Path(GENOMES[str(settings.genome)][name]).name for place, name in request.presets.items()},
    }
    save_json(out / "request.json", record)
