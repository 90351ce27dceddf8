"""`cislink train`: a learned score from a run and a CRISPR screen."""

from pathlib import Path

from cislink.analysis.crispr.evaluation import Rules
from cislink.analysis.crispr.labels import read_screen
from cislink.analysis.learned import save_model
from cislink.analysis.learned.training import Trained, require_trainable, train
from cislink.commands.crispr import draw_curves, write_tables
from cislink.commands.steps import PlannedRun
from cislink.files.atomic import whole_files
from cislink.files.tsv import write_tsv
from cislink.results.folder import Results

MODEL = "model.json"


def check(planned: PlannedRun, labels: Path) -> None:
    require_trainable(read_screen(labels, planned.genes))


def compute(
    results: Results,
    labels: Path,
    *,
    sample: str | None = None,
    cell_type: str | None = None,
    rules: Rules | None = None,
) -> Trained:
    """Train on one sample: by default, the one whose scores explain the screen best."""
    screen = read_screen(labels, results.sample(sample or results.samples[0]).genes, cell_type)
    return train(results, screen, sample, rules or Rules())


def run(results: Results, outdir: Path, labels: Path, **options: object) -> Trained:
    """`compute`, with its options, and write the model with the tables and the plot of its accuracy."""
    with whole_files(outdir) as folder:
        trained = compute(results, labels, **options)  # type: ignore[arg-type]
        save_model(folder / MODEL, trained.model)
        write_tables(folder, trained.benchmark)
        write_tsv(folder / "folds.tsv", trained.folds)
        sample = trained.model.training.sample
        draw_curves(folder / "precision_recall", trained.benchmark, sample, f"{sample}, on left-out chromosomes")
    return trained
