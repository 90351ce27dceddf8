"""From the folders of an element set and its weights to samples that can be scored."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from cislink.base.errors import InputError, require_known
from cislink.contacts.usage import contact_kind, merged_facts
from cislink.elements.element_set import ElementSet
from cislink.files.store import load_json
from cislink.links.models import Abc, Gabc, Model, models_from
from cislink.pipeline.settings import Settings
from cislink.pipeline.shards import load_chromosomes, require_covered
from cislink.pipeline.stage import FACTS, folders_by_sample
from cislink.results.sample import Cohort, Sample
from cislink.results.thresholds import ThresholdChoice

# In a folder of weights. Only those from a map are published, since the others are quickly computed again.
FROM_MAP, FROM_DISTANCE = "from_map", "from_distance"


def models_of(settings: Settings) -> list[Model]:
    """From the settings of the stage `weights`."""
    law = {} if settings.hic_gamma is None else {"gamma": settings.hic_gamma, "scale": settings.hic_scale}
    abc = Abc(
        reach=settings.abc_window,
        scale_contacts=settings.scale_contacts,
        mend_low_coverage=settings.mend_low_coverage,
        self_promoters=settings.self_promoters,
        chry=settings.abc_chry,
        shrink_contacts=settings.shrink_contacts,
        require_signal=settings.require_signal,
        **law,  # type: ignore[arg-type]
    )
    gabc = Gabc(
        window=settings.gabc_window,
        enhancer_window=settings.enhancer_window,
        all_tss=settings.all_tss,
        adapted=settings.adapted,
        pseudocount=settings.pseudocount,
        shrink_contacts=settings.shrink_contacts,
    )
    return [model for model in (abc, gabc) if model.name in settings.models]


def open_elements(folder: Path) -> ElementSet:
    """On one machine, task after task works on the same element set."""
    if not (folder / FACTS).is_file():
        raise InputError("this is not an element set. Give the output of cislink-elements or cislink-regions.", folder)
    return _opened(folder.resolve(), (folder / FACTS).stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _opened(folder: Path, _written: int) -> ElementSet:
    return ElementSet(folder)


class SampleBatch:
    """Iterates over the samples that were not skipped, each with its name in paths."""

    def __init__(
        self,
        elements: Path,
        weights: Sequence[Path],
        samples: Sequence[str],
        folders: Sequence[str],
        settings: Settings,
    ) -> None:
        element_set, shards = open_elements(elements), [load_json(folder / FACTS) for folder in weights]
        if weights:
            done = [chrom for shard in shards for chrom in shard["chromosomes"]]
            require_covered(load_chromosomes(elements), done, "weights")
        known = element_set.facts | element_set.skipped
        for name in samples:
            require_known(name, known, "sample", elements)
        named = folders_by_sample(samples if samples else list(element_set.facts), folders)
        self.folders = {name: own for name, own in named.items() if name in element_set.facts}
        self.contact_map = merged_facts(shard["map"] for shard in shards)
        stores = [folder / kind for folder in weights for kind in (FROM_MAP, FROM_DISTANCE)]
        self.cohort = Cohort(element_set, models_from(shards[0]["models"] if shards else {}), stores, len(named) > 4)
        self._settings, self._assays = settings, load_json(elements / FACTS)["assays"]
        self._choice = ThresholdChoice(self.cohort, contact_kind(self.contact_map))

    def __iter__(self) -> Iterator[tuple[Sample, str]]:
        for name, folder in self.folders.items():
            thresholds = {model: record["threshold"] for model, record in self.thresholds(name).items()}
            yield Sample(name, self.cohort, thresholds, self._settings.only_expressed_genes), folder

    def assays(self, sample: str) -> list[str]:
        return self._assays.get(sample, [])

    def thresholds(self, sample: str) -> dict[str, dict[str, Any]]:
        """What the run record says of each model's threshold."""
        own = {Abc.name: self._settings.abc_threshold, Gabc.name: self._settings.gabc_threshold}
        chosen = {model: self._settings.threshold if own[model] is None else own[model] for model in self.cohort.models}
        fixed = {
            model: {"threshold": value, "threshold_origin": "user"}
            for model, value in chosen.items()
            if value is not None
        }
        return self._choice.of(sample, self.assays(sample), fixed)
