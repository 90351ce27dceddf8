"""The final merge, and what is made from the finished results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cislink.pipeline.planning.planner import PlannedSet, Planner
from cislink.pipeline.planning.scoring import model_records
from cislink.pipeline.settings import EXECUTION, FILE_SETTINGS, Settings, note_of

_RESULT_STAGES = ("links", "matrices", "merge")


def plan_outputs(planner: Planner, sets: Sequence[PlannedSet], samples: dict[str, Any], warnings: list[str]) -> None:
    settings, native = planner.settings, planner.stare is None
    locations = planner.request.locations if native else []
    checksums = [_plan_checksum(planner, location) for location in locations]
    args = {
        "native": native,
        "anndata": "anndata" in settings.export,
        "settings": _recorded_settings(settings),
        "models": model_records(settings),
        "samples": samples,
        "sets": [planned.id for planned in sets],
        "warnings": warnings,
    }
    needs = {"elements": [planned.task for planned in sets], "checksums": checksums}
    needs |= {stage: planner.of_stage(stage) for stage in ("weights", "links")}
    planner.add(
        "merge",
        "",
        args,
        planner.files("learned_model"),
        **needs,
        matrices=planner.of_stage("matrices") if args["anndata"] else [],
    )
    if native:
        _plan_late_tasks(planner, sets)


def _plan_late_tasks(planner: Planner, sets: Sequence[PlannedSet]) -> None:
    results = planner.of_stage(*_RESULT_STAGES)
    if "tracks" in planner.settings.export:
        planner.add("tracks", "", {}, {}, results=results)
    if planner.settings.asks_for_analyses:
        from cislink.pipeline.planning.analyses import plan_analyses

        plan_analyses(planner, sets, results)
    if planner.settings.report:
        planner.add("report", "", {}, {}, results=results + planner.of_stage("analyse"))


def _plan_checksum(planner: Planner, location: str) -> str:
    args = {"name": planner.paths[location].absolute().name}
    return planner.add("checksum", planner.unused_name("checksum", location), args, {"file": location})


def _recorded_settings(settings: Settings) -> dict[str, Any]:
    """The settings that decide the results. Files go by name and checksum, so that sites can compare records."""
    recorded = {
        name: value
        for name, value in settings.model_dump(mode="json").items()
        if note_of(Settings.model_fields[name], "group") != EXECUTION
        and name not in ("outdir", "reference_dir", "atacseq_dir")
    }
    return recorded | {name: Path(recorded[name].partition("?")[0]).name for name in FILE_SETTINGS if recorded[name]}
