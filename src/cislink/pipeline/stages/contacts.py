from pathlib import Path

from cislink.base.progress import warn
from cislink.files.store import save_json
from cislink.pipeline.stage import ContactMap, CoolerGroup, Resolution

MAP, SPLIT = "map.json", "split"


def run(
    out: Path, contacts: ContactMap, cooler_group: CoolerGroup = None, contact_resolution: Resolution = None
) -> None:
    """Check a contact map and find its bin size. A text file of many chromosomes is split into one for each."""
    from cislink.contacts.source import open_contacts

    source = open_contacts(contacts, contact_resolution, cooler_group)
    if source.caution:
        warn(f"{Path(contacts).name}: {source.caution}")
    if is_split := source.needs_splitting:
        source.split(out / SPLIT)
        source = open_contacts(out / SPLIT, source.resolution)
    save_json(out / MAP, {"resolution": source.resolution, "is_split": is_split, "parts": source.parts()})
