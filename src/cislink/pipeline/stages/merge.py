import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from cislink.base.errors import InputError, examples
from cislink.elements.element_set import ElementSet
from cislink.files.atomic import link_or_copy
from cislink.files.store import load_json, load_parquet, map_arrays, save_json
from cislink.genome.fasta import Sequences
from cislink.links.engine import Engine
from cislink.links.models import models_from
from cislink.pipeline.cohorts import FROM_MAP
from cislink.pipeline.record import OUTLINE, Outline, closing_summary, inputs_in, maps_in, versions, warnings_in
from cislink.pipeline.shards import CHROMOSOMES, load_chromosomes, require_covered
from cislink.pipeline.stage import FACTS, NOTES, PUBLISHED, WeightFolders, published
from cislink.pipeline.stages.links import SPOOLS
from cislink.pipeline.stages.matrices import StoredMatrix
from cislink.results import file_names
from cislink.results.affinity_store import save_gc
from cislink.results.checks.findings import finding_as_text, judged
from cislink.results.checks.measures import HISTOGRAMS
from cislink.results.link_parquet import write_all_links
from cislink.results.link_text import add_region_features
from cislink.results.multiqc import multiqc_files
from cislink.results.sample import Cohort
from cislink.results.weight_store import MAP_CONTACT
from cislink.tfs.energies import background_gc

SUMMARY = "summary.txt"
_ONLY_FOR_STAGES = shutil.ignore_patterns(FACTS, NOTES, CHROMOSOMES, f"{MAP_CONTACT}.npy")
# By stage and sample: the folder that has its part, and its facts there.
Parts = Mapping[str, Mapping[str, tuple[Path, Any]]]


def run(
    out: Path,
    plan: Annotated[Path, "What cislink-check wrote."],
    elements: Annotated[Sequence[Path], "An element set; repeat for each."] = (),
    weights: WeightFolders = (),
    sequences: Annotated[Sequence[Path], "What cislink-sequences wrote; repeat for each element set."] = (),
    affinities: Annotated[Sequence[Path], "What cislink-affinities wrote; repeat for each."] = (),
    part: Annotated[Sequence[Path], "What cislink-links, cislink-matrices or an export wrote; repeat for each."] = (),
    notes: Annotated[Sequence[Path], "The notes.json of an earlier stage; repeat for each."] = (),
) -> None:
    """Join all parts into the folder results/, with the run record. Fail if anything that was planned is missing."""
    outline, shards = Outline(**load_json(plan / OUTLINE)), {folder: load_json(folder / FACTS) for folder in weights}
    sets, parts = _element_sets(outline, elements), _parts(part)
    record = _record(outline, sets, list(shards.values()), parts, [plan / NOTES, *notes])
    _require_weights(record, sets, list(shards.values()))
    for folder in part:
        _keep(folder / PUBLISHED, out / PUBLISHED, ignore=None)
    for name in {sample["elements"] for sample in record["samples"].values()}:
        _keep(sets[name].folder, out / PUBLISHED / file_names.ELEMENT_SETS / name)
    for folder, facts in shards.items():
        _keep(folder / FROM_MAP, out / PUBLISHED / file_names.WEIGHTS / facts["cohort"])
    write_all_links(published(out, file_names.ALL_LINKS), _link_parts(record, sets, parts))
    if "matrices" in outline.stages:
        record["tfs"] = _keep_affinities(out, outline, record, sequences, affinities)
        _join_matrices(out, record, sets, parts)
    for name, text in multiqc_files(record).items():
        published(out, f"{file_names.MULTIQC}/{name}").write_text(text, encoding="utf-8")
    save_json(published(out, HISTOGRAMS), {name: parts["links"][name][1]["histograms"] for name in record["samples"]})
    save_json(published(out, file_names.RUN_RECORD), record)
    links = {
        name: {model: own["links"] for model, own in sample["models"].items()}
        for name, sample in record["samples"].items()
    }
    findings = [finding_as_text(finding) for finding in record["checks"]]
    (out / SUMMARY).write_text(closing_summary(links, findings, record["warnings"]), encoding="utf-8")


def _element_sets(outline: Outline, folders: Sequence[Path]) -> dict[str, ElementSet]:
    opened = [ElementSet(folder) for folder in folders]
    of_sample = {name: own for own in opened for name in (*own.facts, *own.skipped)}
    _require_all("elements", [name for name in outline.samples if name not in of_sample])
    return {sample["elements"]: of_sample[name] for name, sample in outline.samples.items()}


def _parts(folders: Sequence[Path]) -> Parts:
    parts: dict[str, dict[str, tuple[Path, Any]]] = defaultdict(dict)
    for folder in folders:
        facts = load_json(folder / FACTS)
        parts[facts["stage"]] |= {name: (folder, own) for name, own in facts["samples"].items()}
    return parts


def _record(
    outline: Outline, sets: Mapping[str, ElementSet], shards: Sequence[Any], parts: Parts, notes: Sequence[Path]
) -> dict[str, Any]:
    skipped = {name: reason for element_set in sets.values() for name, reason in element_set.skipped.items()}
    kept = [name for name in outline.samples if name not in skipped]
    if not kept:
        raise InputError("no sample is left. " + " ".join(f"{name}: {why}." for name, why in list(skipped.items())[:3]))
    for stage in outline.stages:
        _require_all(stage, [name for name in kept if name not in parts[stage]])
    scored, samples, maps = {name: parts["links"][name][1] for name in kept}, {}, maps_in(shards)
    _require_all(
        "correlation", [name for name in outline.correlated if name in kept and not scored[name]["correlated"]]
    )
    for name in kept:
        facts = sets[outline.samples[name]["elements"]].facts[name]
        samples[name] = outline.samples[name] | {
            "assays": scored[name]["assays"],
            "facts": facts,
            "models": scored[name]["models"],
        }
    record = {
        "format_version": file_names.FORMAT_VERSION,
        "versions": versions(outline.settings),
        "settings": outline.settings,
        "inputs": inputs_in(notes),
        "models": shards[0]["models"] if shards else {},
        "samples": samples,
        "skipped": skipped,
        "contacts": maps,
        "warnings": warnings_in(notes, maps, skipped),
    }
    return judged(record, {name: own["measures"] for name, own in scored.items()}, sets.values())


def _require_all(stage: str, lacking: Sequence[str]) -> None:
    if lacking:
        raise InputError(f"the run is incomplete: nothing from the stage {stage} came for {examples(lacking)}.")


def _require_weights(record: Mapping[str, Any], sets: Mapping[str, ElementSet], shards: Sequence[Any]) -> None:
    cohorts = {sample["weights"]: sample["elements"] for sample in record["samples"].values() if sample["models"]}
    for cohort, name in cohorts.items():
        done = [chrom for shard in shards if shard["cohort"] == cohort for chrom in shard["chromosomes"]]
        require_covered(load_chromosomes(sets[name].folder), done, "weights")


def _link_parts(
    record: Mapping[str, Any], sets: Mapping[str, ElementSet], parts: Parts
) -> Iterator[tuple[str, str, Engine, Path]]:
    @lru_cache(maxsize=1)
    def cohort(name: str) -> Cohort:
        # A copy, so that only one set's tables are in memory at a time.
        return Cohort(ElementSet(sets[name].folder), models_from(record["models"]), [])

    for name, sample in record["samples"].items():
        for model, facts in sample["models"].items():
            engine = cohort(sample["elements"]).stores[facts["tss_of"]].engine
            yield name, model, engine, parts["links"][name][0] / SPOOLS / sample["folder"] / model


def _keep_affinities(
    out: Path, outline: Outline, record: Mapping[str, Any], sequences: Sequence[Path], affinities: Sequence[Path]
) -> dict[str, Any]:
    """Returns what the run record says of each element set's affinities."""
    cut = {outline.samples[load_json(folder / FACTS)["sample"]]["elements"]: folder for folder in sequences}
    shards, recorded = {folder: load_json(folder / FACTS) for folder in affinities}, {}
    in_use = sorted({sample["elements"] for sample in record["samples"].values()})
    _require_all("sequences", [name for name in in_use if name not in cut])
    for name in in_use:
        facts, target = load_json(cut[name] / FACTS), out / PUBLISHED / file_names.AFFINITIES / name
        own = {folder: shard["chromosomes"] for folder, shard in shards.items() if shard["sample"] == facts["sample"]}
        require_covered(load_chromosomes(cut[name]), [chrom for done in own.values() for chrom in done], "affinities")
        for folder in own:
            _keep(folder, target)
        save_gc(target, Sequences(**map_arrays(cut[name])))
        gc_content = background_gc(outline.settings["gc_content"], facts["gc_share"])
        recorded[name] = {"gc_content": gc_content, "unsequenced": facts["unsequenced"]}
    return {"mode": outline.tf_mode, "elements": recorded}


def _join_matrices(out: Path, record: Mapping[str, Any], sets: Mapping[str, ElementSet], parts: Parts) -> None:
    """Add the regions' features to each gene table."""
    for name, sample in record["samples"].items():
        stored = StoredMatrix(*parts["matrices"][name])
        table = f"{file_names.SAMPLES}/{sample['folder']}/{file_names.GENES}"
        listed = load_parquet(sets[sample["elements"]].folder / "genes.parquet", ["listed"])["listed"].to_numpy()
        published(out, table).unlink()
        add_region_features(parts["links"][name][0] / PUBLISHED / table, published(out, table), stored.features[listed])


def _keep_once(source: str, target: str) -> None:
    """Several tasks bring their copy of a model's file, or of the motifs."""
    if not Path(target).exists():
        link_or_copy(source, target)


def _keep(source: Path, target: Path, ignore: Callable[..., set[str]] | None = _ONLY_FOR_STAGES) -> None:
    if source.is_dir():
        shutil.copytree(source, target, ignore=ignore, copy_function=_keep_once, dirs_exist_ok=True)
