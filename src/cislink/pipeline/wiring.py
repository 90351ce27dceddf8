"""The stages in the order of the data flow, on one machine. workflows/ does the same under Nextflow."""

import hashlib
import shutil
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TypedDict

from cislink.files.names import safe_names
from cislink.files.store import load_json
from cislink.pipeline import stages
from cislink.pipeline.plan import BY_CELL, GROUP, RNA, Batch, FileUse, Plan, PlannedCohort, PlannedMap, PlannedSet
from cislink.pipeline.record import OUTLINE
from cislink.pipeline.request import Request
from cislink.pipeline.settings import Settings
from cislink.pipeline.shards import load_chromosomes, packs
from cislink.pipeline.stage import NOTES, PUBLISHED, SampleFile, noting
from cislink.pipeline.tasks import Task, Tasks


class Wiring:
    """Each step starts tasks, and waits only for the folders that those take. Dictionaries are by the plan's ids."""

    def __init__(self, request: Request, paths: Mapping[str, Path], tasks: Tasks) -> None:
        self.request, self.settings, self.paths, self.tasks = request, request.settings, paths, tasks
        self.inputs = {name: paths[location] for name, location in request.files.items() if location in paths}
        self.reads: dict[str, Task] = {}
        # The task that makes each folder of a group of cells, within its own.
        self.groups: dict[str, Task] = {}
        self.peaks: dict[str, list[Task]] = {}
        self.maps: dict[str, tuple[PlannedMap, Task]] = {}
        self.sets: dict[str, Task] = {}
        self.weights: dict[str, list[Task]] = {}
        self.affinities: dict[str, list[Task]] = {}
        self.sequences: dict[str, Task] = {}
        self.genes = self._read_genes()

    def check(self, as_given: bool = False) -> Plan:
        """This runs each time, since what it checks may have changed. Its folder is named after what it found."""
        shutil.rmtree(scratch := self.tasks.workdir / "check.partial", ignore_errors=True)
        with noting(scratch, self.paths.values(), self.tasks.checksums) as recorded:
            self.plan = stages.check.checked_plan(
                scratch, self.request, self.paths, self.genes, self.tasks.cores, as_given
            )
            recorded += stages.check.read_by_no_stage(self.request, self.plan, self.paths)
        found = hashlib.sha256(b"".join((scratch / name).read_bytes() for name in (OUTLINE, NOTES))).hexdigest()
        self.checked = scratch.with_name(f"check-{found[:16]}")
        shutil.rmtree(self.checked, ignore_errors=True)
        self.tasks.made.add(scratch.rename(self.checked))
        return self.plan

    def start_shared(self) -> None:
        """What the samples' links are scored from: their elements and weights."""
        self._start_files()
        self._start_peaks()
        self.sets = {planned.id: self._start_set(planned) for planned in self.plan.sets}
        # Weights first, to keep the other cores busy while one indexes the genome.
        self.weights = {cohort.id: self._start_weights(cohort) for cohort in self.plan.cohorts}

    def _start_files(self) -> None:
        """Per file."""
        plan, start, settings = self.plan, self.tasks.start, self.settings
        for one in plan.maps:
            place, size = self._place(one), one.resolution
            task = start(one.id, stages.contacts.run, contacts=place, cooler_group=one.group, contact_resolution=size)
            self.maps[one.id] = one, task
        if settings.motifs:
            self.index = start("", stages.fasta_index.run, fasta=self.inputs["fasta"], genes=list(self.genes.values()))
        threads = max(1, self.tasks.cores // max(1, len(plan.reads)))
        for file in plan.reads:
            path = self.paths[file.location]
            self.reads[file.id] = start(
                file.id, stages.reads.run, reads=path, assay=file.assay, settings=settings, threads=threads
            )
        for cells in plan.fragments:
            task = start(
                "",
                stages.fragments.run,
                fragments=self._paths(cells.files),
                cells=self._paths(cells.tables[at] for at in cells.table_of_file),
                sample=cells.samples,
                folder=cells.folders,
                by_cell=cells.by_cell,
                library=cells.libraries,
                settings=settings,
                threads=self.tasks.cores,
            )
            self.groups |= {name.removesuffix(GROUP) + end: task for name in cells.folders for end in (GROUP, BY_CELL)}
        for counts in plan.rna:
            task = start(
                counts.id,
                stages.rna.run,
                genes=self.genes[counts.genes],
                expression=self._by_sample(counts.expression),
                sample=counts.samples,
                folder=counts.folders,
                cells=self._paths(counts.tables),
                fragments=self._paths(counts.fragments),
                settings=settings,
            )
            endings = (RNA, BY_CELL) if counts.fragments else (RNA,)
            self.groups |= {name + ending: task for name in counts.folders for ending in endings}

    def _start_peaks(self) -> None:
        """Per chromosome."""
        for call in self.plan.peak_calls:
            files = self._reads(call.reads, call.reads_of)
            lengths = load_chromosomes(*dict.fromkeys(file.path for file in files))
            shards = self._shards(lengths, len(self.plan.peak_calls)) if call.by_chromosome else {"all": []}
            self.peaks[call.id] = [
                self.tasks.start(
                    f"{call.id}-{label}",
                    stages.peaks.run,
                    reads=files,
                    chrom=chroms,
                    chrom_sizes=self.inputs.get("chrom_sizes"),
                    settings=self.settings,
                )
                for label, chroms in shards.items()
            ]

    def _start_affinities(self) -> None:
        """Per chromosome."""
        start = self.tasks.start
        for name, task in self.sets.items():
            index, folder = self.tasks.folder(self.index), self.tasks.folder(task)
            self.sequences[name] = start(
                name, stages.sequences.run, elements=folder, fasta=self.inputs["fasta"], fasta_index=index
            )
        for name, folder in zip(self.sequences, self.tasks.folders(self.sequences.values())):
            shards = self._shards(load_chromosomes(folder), len(self.sets))
            threads = max(1, self.tasks.cores // len(shards) // len(self.sets))
            self.affinities[name] = [
                start(
                    f"{name}-{label}",
                    stages.affinities.run,
                    sequences=folder,
                    motifs=self.inputs["motifs"],
                    chrom=chroms,
                    settings=self.settings,
                    threads=threads,
                )
                for label, chroms in shards.items()
            ]

    def start_links(self) -> list[Task]:
        """Per batch of samples, as all that follows up to the merge."""
        correlations = {batch.id: self._start_correlation(batch) for batch in self.plan.correlations}
        return [
            self.tasks.start(
                batch.id,
                stages.links.run,
                **self.scored(batch),
                trained=self.plan.trained,
                no_link_tables=not self.plan.link_tables,
                learned_model=self.inputs.get("learned_model"),
                correlation=[
                    SampleFile(name, self.tasks.folder(correlations[folder]))
                    for name, folder in zip(batch.samples, batch.folders)
                    if folder in correlations
                ],
            )
            for batch in self.plan.batches
        ]

    def start_matrices(self) -> dict[str, Task]:
        if self.settings.motifs:
            self._start_affinities()
        given = [SampleFile(None, self.inputs["links"])] if "links" in self.inputs else []
        return {
            batch.id: self.tasks.start(
                batch.id,
                stages.matrices.run,
                **self.scored(batch),
                affinities=self.tasks.folders(self.affinities[batch.elements]),
                links=given,
                no_gene_tf=not self.plan.gene_tf,
            )
            for batch in self.plan.batches
            if self.settings.motifs
        }

    def start_exports(self, made: Mapping[str, Task]) -> list[Task]:
        abc = [
            self.tasks.start(
                batch.id,
                stages.export_abc.run,
                **self.scored(batch),
                reads=[self._read_folder(name) for name in batch.reads],
                called_peaks=self._called(batch.peak_calls),
                peaks=self._path(batch.peaks),
                chrom_sizes=self.inputs.get("chrom_sizes"),
                qnorm_reference=self.inputs.get("qnorm_reference"),
            )
            for batch in self.plan.abc_exports
        ]
        return abc + [
            self.tasks.start(
                batch.id,
                stages.export_stare.run,
                **self.scored(batch),
                matrices=self.tasks.folders(made[name] for name in batch.matrices),
            )
            for batch in self.plan.stare_exports
        ]

    def merge(self, parts: Sequence[Task]) -> Path:
        folders = self.tasks.folders
        task = self.tasks.start(
            "",
            stages.merge.run,
            plan=self.checked,
            elements=folders(self.sets.values()),
            weights=folders(chain(*self.weights.values())),
            sequences=folders(self.sequences.values()),
            affinities=folders(chain(*self.affinities.values())),
            part=folders(parts),
            notes=self.notes(),
        )
        return self.tasks.folder(task)

    def interpret(self, merged: Path) -> list[Path]:
        """What is made from the finished results."""
        start, results = self.tasks.start, merged / PUBLISHED
        added = [start("", stages.tracks.run, results=results)] if self.plan.tracks else []
        if self.plan.e2g_export:
            added.append(start("", stages.export_e2g.run, results=results))
        if self.plan.table_export:
            added.append(start("", stages.export_tables.run, results=results))
        analyses = [
            start(
                name,
                stages.analyse.run,
                analysis=name,
                results=results,
                file=[SampleFile(role, self.paths[use.location]) for role, use in files.items()],
            )
            for name, files in self.plan.analyses.items()
        ]
        if self.plan.report:
            found = self.tasks.folders(analyses)
            added.append(start("", stages.report.run, results=results, analysis=found, threads=self.tasks.cores))
        return self.tasks.folders(added + analyses)

    def notes(self) -> list[Path]:
        """Those of every task so far."""
        return [folder / NOTES for folder in (self.checked, *self.tasks.folders(list(self.tasks.started)))]

    def scored(self, batch: Batch) -> "ScoredBatch":
        shards = self.tasks.folders(self.weights[batch.weights]) if batch.weights else []
        folder = self.tasks.folder(self.sets[batch.elements])
        return ScoredBatch(
            elements=folder, weights=shards, sample=batch.samples, folder=batch.folders, settings=self.settings
        )

    def _read_genes(self) -> dict[str, Path]:
        given = self.inputs.get
        tasks = {
            name: self.tasks.start(
                "" if name == "genes" else name,
                stages.genes.run,
                annotation=self.paths[location],
                chrom_sizes=given("chrom_sizes"),
                gene_list=given("gene_list"),
                ubiquitous_genes=given("ubiquitous_genes"),
                settings=self.settings,
            )
            for location, name in self.request.annotations.items()
        }
        return {name: self.tasks.folder(task) for name, task in tasks.items()}

    def _start_set(self, planned: PlannedSet) -> Task:
        start, label = self.tasks.start, "" if planned.id == planned.route else planned.id
        common = NewSet(
            genes=self.genes[planned.genes],
            expression=self._by_sample(planned.expression),
            blocklist=self.inputs.get("blocklist"),
            chrom_sizes=self.inputs.get("chrom_sizes"),
            settings=self.settings,
        )
        if planned.route == "promoters":
            index = self.tasks.folder(self.index)
            return start(label, stages.promoters.run, **common, fasta=self.inputs["fasta"], fasta_index=index)
        if planned.route == "regions":
            return start(label, stages.regions.run, **common, regions=self.inputs["regions"])
        files = self._reads(planned.reads, planned.reads_of)
        if planned.route == "cell_matrix":
            (matrix,), (cells,) = self._paths(planned.source), self._paths(planned.cells)
            return start(label, stages.cell_matrix.run, **common, matrix=matrix, cells=cells, reads=files)
        return start(
            label,
            stages.elements.run,
            **common,
            reads=files,
            called_peaks=self._called(planned.peak_calls),
            peaks=self._by_sample(planned.peaks),
            cells=self._by_sample(planned.cells),
            include_list=self._path(planned.include_list),
            qnorm_reference=self.inputs.get("qnorm_reference"),
        )

    def _start_correlation(self, batch: Batch) -> Task:
        return self.tasks.start(
            batch.id,
            stages.correlation.run,
            elements=self.tasks.folder(self.sets[batch.elements]),
            sample=batch.samples[0],
            fragments=self._group_folder(batch.id + BY_CELL),
            rna=self._group_folder(batch.id + RNA),
            called_peaks=self._called(batch.peak_calls),
            peaks=self._path(batch.peaks),
            settings=self.settings,
        )

    def _start_weights(self, cohort: PlannedCohort) -> list[Task]:
        folder, place, group, resolution = self.tasks.folder(self.sets[cohort.elements]), None, None, None
        if cohort.map:
            one, task = self.maps[cohort.map]
            checked = self.tasks.folder(task)
            found = load_json(checked / stages.contacts.MAP)
            place = checked / stages.contacts.SPLIT if found["is_split"] else self._place(one)
            group, resolution = one.group, found["resolution"]
        return [
            self.tasks.start(
                f"{cohort.id}-{label}",
                stages.weights.run,
                elements=folder,
                contacts=place,
                cooler_group=group,
                contact_resolution=resolution,
                chrom=chroms,
                cohort=cohort.id,
                settings=self.settings,
            )
            for label, chroms in self._shards(load_chromosomes(folder), len(self.plan.cohorts)).items()
        ]

    def _shards(self, lengths: Mapping[str, int], alike: int) -> dict[str, list[str]]:
        """By a label. With many `alike` jobs, there is enough to do side by side without splitting each."""
        found = packs(lengths, self.tasks.cores if alike < 4 * self.tasks.cores else 1, self.settings.shard_megabases)
        labels = ["_to_".join(dict.fromkeys((pack[0], pack[-1]))) if pack else "all" for pack in found]
        return dict(zip(safe_names(labels), found))

    def _read_folder(self, name: str) -> Path:
        return self.tasks.folder(self.reads[name]) if name in self.reads else self._group_folder(name)

    def _group_folder(self, name: str) -> Path:
        return self.tasks.folder(self.groups[name]) / name

    def _reads(self, names: Sequence[str], owners: Sequence[Sequence[str]]) -> list[SampleFile]:
        return [
            SampleFile(sample, self._read_folder(name)) for name, samples in zip(names, owners) for sample in samples
        ]

    def _called(self, calls: Iterable[str]) -> list[Path]:
        return self.tasks.folders(shard for call in calls for shard in self.peaks[call])

    def _paths(self, uses: Iterable[FileUse]) -> list[Path]:
        return [self.paths[use.location] for use in uses]

    def _path(self, uses: Sequence[FileUse]) -> Path | None:
        return self.paths[uses[0].location] if uses else None

    def _place(self, one: PlannedMap) -> Path | str:
        return one.url if one.url else self.paths[one.location]

    def _by_sample(self, uses: Sequence[FileUse]) -> list[SampleFile]:
        files = [SampleFile(None, self.paths[use.location]) for use in uses if not use.samples]
        return files + [SampleFile(name, self.paths[use.location]) for use in uses for name in use.samples]


class NewSet(TypedDict):
    """The arguments of every stage that makes an element set."""

    genes: Path
    expression: list[SampleFile]
    blocklist: Path | None
    chrom_sizes: Path | None
    settings: Settings


class ScoredBatch(TypedDict):
    """The arguments of every stage that scores samples."""

    elements: Path
    weights: list[Path]
    sample: list[str]
    folder: list[str]
    settings: Settings
