"""Where a run, and the commands that add to its results, write their files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cislink.base.errors import InputError
from cislink.files.atomic import files_under, whole_file
from cislink.files.publish import Destination, own_files
from cislink.results import file_names
from cislink.results.folder import FinishedRun

# Every analysis writes one of these.
_OF_EVERY_ANALYSIS = ("summary.tsv", "accuracy.tsv")


def new_results(outdir: Path) -> Destination:
    """A run's results take the place of all that is listed, so nothing of an earlier run stays beside them."""
    return Destination(outdir, file_names.FILE_LIST, "", file_names.RUN_RECORD)


def added_results(outdir: Path) -> Destination:
    return Destination(outdir, file_names.FILE_LIST)


def refuse_foreign_analyses(outdir: Path, names: Iterable[str]) -> None:
    """Stop before scoring if someone else's tables lie where these analyses will write."""
    for folder in (f"{file_names.ANALYSIS}/{name}" for name in names):
        files = files_under(outdir / folder)
        new_results(outdir).refuse_foreign(f"{folder}/{file}" for file in files if file in _OF_EVERY_ANALYSIS)


def beside_results(results: FinishedRun, outdir: Path | None, command: str) -> Destination:
    """The results folder itself, unless `outdir` names another."""
    if outdir is None or outdir.resolve() == results.folder.resolve():
        return added_results(results.folder)
    return own_files(outdir, command)


@contextmanager
def analysis_files(results: FinishedRun, outdir: Path, name: str, inputs: Iterable[Path | None]) -> Iterator[Path]:
    """Yield a scratch folder, whose files replace those that this analysis wrote to `outdir` before.

    Below analysis/ of the same results they join the run's files: its report shows them, and a new run removes them.
    """
    given, root = [path for path in inputs if path], results.folder.resolve()
    if root / file_names.ANALYSIS in outdir.resolve().parents:
        inside = f"{outdir.resolve().relative_to(root)}/"
        records = (root / inside).glob(f"*/**/{file_names.ANALYSIS_RECORD}")
        nested = tuple(f"{record.parent.relative_to(root)}/" for record in records)
        with Destination(results.folder, file_names.FILE_LIST, inside, spares=nested).receiving(given) as scratch:
            (scratch / inside).mkdir(parents=True)
            yield scratch / inside
    else:
        with own_files(outdir, name, replaces="").receiving(given) as scratch:
            yield scratch


@contextmanager
def named_file(results: FinishedRun, output: Path) -> Iterator[Path]:
    """Yield a scratch path for a file that the user named outright. It may replace any but the run's own."""
    if output.exists() and not output.is_file():
        raise InputError("this is a folder or a device. Give --output a file's name.", output)
    if output.exists():
        is_input = any(
            file["name"] == output.name and file["bytes"] == output.stat().st_size for file in results.run["inputs"]
        )
        own = (results.folder / name for name in (file_names.FILE_LIST, *added_results(results.folder).listed()))
        if is_input or any(path.exists() and path.samefile(output) for path in own):
            raise InputError("this is an input or a result of the run. Choose another --output.", output)
    with whole_file(output) as scratch:
        yield scratch
