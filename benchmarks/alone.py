"""cislink by itself: at genome size, on single cells, in odd shapes, and through each interface.

python -m benchmarks.alone --shared ../shared --folder /scratch/benchmarks [JOB ...]
"""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.beside_stare import Bench
from benchmarks.measure import CISLINK, ROOT, cislink_run, in_scratch, made, measure, nextflow_run, row

_SPLIT = """
import sys
from pathlib import Path
from cislink.pipeline.settings import Settings
from cislink.pipeline.stages import fragments
fragments.run(Path("out"), [Path(sys.argv[1])], [Path(sys.argv[2])], Settings(), threads=2)
"""
_ANALYSES = """
import cislink
results = cislink.open_results("results")
results.compare(), results.expression_model(), results.benchmark_crispr({0!r}), results.train({0!r}, "trained")
results.benchmark_eqtl({1!r}), results.variants({2!r}), results.contrast("s0:s1"), results.network("s0")
"""


def _commands(data: Path) -> list[list[str]]:
    labels = ["--labels", str(data / "crispr.tsv")]
    return [
        *(["compare"], ["expression"], ["benchmark", "crispr", *labels], ["train", *labels]),
        ["benchmark", "eqtl", "--eqtls", str(data / "eqtls.tsv")],
        ["variants", "--variants", str(data / "variants.bed")],
        *(["contrast", "--contrast", "s0:s1"], ["network"], ["export", "anndata"]),
        *(["report"], ["tracks"], ["plot", "G7"], ["explain", "G7"]),
    ]


def python_run(settings: dict[str, object]) -> list[object]:
    values = {name: str(value) for name, value in settings.items()}
    return [sys.executable, "-c", f"import cislink; cislink.run(outdir='results', **{values!r}).links()"]


def python_score(settings: dict[str, object]) -> list[object]:
    inputs = [str(settings[name]) for name in ("regions", "annotation")]
    contacts = str(settings["contacts"]) if "contacts" in settings else None
    return [sys.executable, "-c", f"import cislink; cislink.score(*{inputs!r}, contacts={contacts!r})"]


def _seconds_to_open(page: Path) -> float:
    from tests.support.browser import chromium, drawn, opened

    with chromium() as browser:
        start = time.perf_counter()
        with opened(browser, page) as tab:
            drawn(tab)
            return time.perf_counter() - start


class Alone(Bench):
    def engines(self) -> None:
        """The default run at genome size: three models, 818 motifs, 8 cell types, the report."""
        data = self.workload("genome")
        settings = {
            "regions": data / "regions.bed",
            "annotation": data / "genes.gtf",
            "fasta": data / "genome.fa",
            "motifs": self.motifs,
        }
        plain = in_scratch(cislink_run(settings | {"models": "abc,gabc", "threads": 2}), self.scratch)
        row("Whole job from distance without the learned model, two threads", plain, "")
        for source, own in (("Hi-C", settings | {"contacts": data / "contacts"}), ("distance", settings)):
            nextflow = in_scratch(nextflow_run(own), self.scratch)
            one, two = (in_scratch(cislink_run(own | {"threads": threads}), self.scratch) for threads in (1, 2))
            row(f"Whole job at genome size, contact from {source}, one thread", one, "")
            row("The same, two threads", two, f"{one.seconds / two.seconds:.2f} times as fast")
            row("The same through Nextflow", nextflow, f"{nextflow.seconds / two.seconds:.2f} times as long")
        report = measure([CISLINK, "report", "--results", "results", "--outdir", "again"], self.scratch)
        page = self.scratch / "again/report.html"
        row(
            "Its report alone",
            report,
            f"{page.stat().st_size / 1e6:.1f} MB page, drawn in {_seconds_to_open(page):.1f} s",
        )

    def reads(self) -> None:
        from benchmarks.read_workload import FILES

        data = made(self.folder / "reads-genome", "-m", "benchmarks.read_workload", "{}", "--size", "genome")
        settings = {name: data / file for name, file in FILES.items()}
        row(
            "Genome from 50 M reads and 5 kb Hi-C, two threads",
            in_scratch(cislink_run(settings | {"threads": 2}), self.scratch),
            "",
        )

    def fragments(self) -> None:
        data = made(self.folder / "fragments", "-m", "benchmarks.fragment_workload", "{}")
        (fragments,), (labels,) = data.glob("*.gz"), data.glob("*.tsv")
        split = in_scratch([sys.executable, "-c", _SPLIT, fragments, labels], self.scratch)
        row("50 M fragments, 100,000 cells, into 20 groups", split, f"{50 / split.seconds:.1f} M a second")

    def crispr(self) -> None:
        data = self.shared / "data"
        settings = {"regions": data / "k562-hg19/regions.bed.gz", "annotation": data / "k562-hg19/genes.gtf.gz"}
        row("Scoring real K562, default outputs", in_scratch(cislink_run(settings), self.scratch, repeats=3), "")
        labels = ["--results", "results", "--labels", data / "derived/crispr.combined_training_K562.hg19.tsv.gz"]
        for command in (("benchmark", "crispr"), ("train",)):
            runs = [
                measure([CISLINK, *command, *labels, "--outdir", f"{command[0]}{n}"], self.scratch) for n in range(3)
            ]
            row(f"`cislink {' '.join(command)}` on it", sorted(runs)[1], "")

    def commands(self) -> None:
        """Each command on a finished run; then the analyses together, from Python and as steps under Nextflow."""
        from benchmarks.shape_workload import settings_of

        sizes, columns = ("tiny", "usual", "ten-times"), []
        for name in sizes:
            data = self.shape(name)
            settings = settings_of(data) | {"expression": data / "expression.tsv"}
            steps = {
                "crispr_labels": data / "crispr.tsv",
                "eqtls": data / "eqtls.tsv",
                "variants": data / "variants.bed",
            }
            steps |= dict.fromkeys(("compare", "train", "expression_model", "network"), "true") | {"contrast": "s0:s1"}
            with_analyses = in_scratch(nextflow_run(settings | steps), self.scratch)
            times = {
                f"`{' '.join(word for word in command[:2] if word.isalpha() and word.islower())}`": measure(
                    [CISLINK, *command, "--results", "results", "-o", f"out{number}" + ".png" * (command[0] == "plot")],
                    self.scratch,
                )
                for number, command in enumerate(_commands(data))
            }
            script = _ANALYSES.format(*(str(data / file) for file in ("crispr.tsv", "eqtls.tsv", "variants.bed")))
            times["The eight analyses from Python, without plots"] = measure(
                [sys.executable, "-c", script], self.scratch
            )
            columns.append(times | {"A run with the eight analyses through Nextflow": with_analyses})
        row("Command", *sizes)
        for command in columns[0]:
            row(command, *(times[command] for times in columns))

    def shape(self, name: str) -> Path:
        return made(self.folder / f"shape-{name}", "-m", "benchmarks.shape_workload", "{}", name)

    def shapes(self) -> None:
        from benchmarks.shape_workload import SHAPES, settings_of

        row("Shape", "`cislink run`", "`cislink.run`", "Nextflow", "`cislink.score`")
        for name in SHAPES:
            settings = settings_of(self.shape(name))
            row(
                name,
                *(
                    in_scratch(command(settings), self.scratch)
                    for command in (cislink_run, python_run, nextflow_run, python_score)
                ),
            )


def main(
    jobs: Annotated[
        list[str] | None, typer.Argument(help="engines, reads, fragments, crispr, shapes, commands. Default: all.")
    ] = None,
    shared: Path = ROOT.parent / "shared",
    folder: Annotated[Path, typer.Option(help="For workloads and outputs: 30 GB.")] = ROOT / "build/benchmarks",
) -> None:
    bench = Alone(Path(), shared.resolve(), folder.resolve(), 1)
    for job in jobs or ("engines", "reads", "fragments", "crispr", "shapes", "commands"):
        getattr(bench, job)()


if __name__ == "__main__":
    typer.run(main)
