"""Checking a contact map against the elements."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cislink.base.progress import warn
from cislink.genome.assemblies import Assembly
from cislink.genome.chromosomes import require_shared
from cislink.genome.genes import gene_reach
from cislink.pipeline.cooler_uri import split_cooler_uri
from cislink.pipeline.planning.planner import PlannedSample, PlannedSet, Planner

if TYPE_CHECKING:
    from cislink.contacts.reader import ContactSource


class PlannedMap(NamedTuple):
    """Weights read the map from `files`, or from the task that `split` it by chromosome."""

    kind: str
    resolution: int
    files: dict[str, str]
    split: list[str]
    group: str = ""


def plan_contacts(planner: Planner, planned: PlannedSet, sample: PlannedSample) -> PlannedMap | None:
    if not sample.contacts or not planner.settings.models:
        return None
    file, group = split_cooler_uri(sample.contacts)
    place = planner.paths.get(file, file)
    reach, origin = (
        (planned.extents, planned.source) if planned.extents else (gene_reach(planned.genes), "the annotation")
    )
    source = open_checked(place, sample.contact_resolution, reach, origin, group)
    assembly = Assembly()
    assembly.add_lengths(planned.source, planned.lengths)
    assembly.add_lengths(place, source.lengths)

    kind, files = "average" if source.is_average else "map", {"contacts": file}
    if not source.needs_splitting:
        return PlannedMap(kind, source.resolution, files, [], group)
    args = {"resolution": source.resolution}
    earlier = [
        task.id for task in planner.tasks.values() if (task.stage, task.files, task.args) == ("contacts", files, args)
    ]
    return PlannedMap(kind, source.resolution, {}, earlier or [planner.add("contacts", sample.folder, args, files)])


def open_checked(
    place: Path | str, resolution: int | None, reach: Mapping[str, int], origin: str, group: str = ""
) -> "ContactSource":
    """Open a map that must fit what `origin` says of how far each chromosome reaches."""
    from cislink.contacts.source import open_contacts

    source = open_contacts(place, resolution, group)
    if source.chromosomes is not None:
        require_shared(source.chromosomes, place, reach, origin)
    assembly = Assembly()
    assembly.add_reach(origin, reach)
    assembly.add_lengths(place, source.lengths)
    if source.caution:
        warn(f"{Path(place).name}: {source.caution}")
    return source
