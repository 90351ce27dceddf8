"""hictkpy, in a process of its own: importing it starts a thread that keeps a core busy until the process ends."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def write(path, lengths, resolution, pixels):
    _apart(_write, str(path), lengths, resolution, pixels)


def read(path, resolution, chrom, normalisation="NONE"):
    """The chromosomes' lengths, and one chromosome's sparse matrix."""
    return _apart(_read, str(path), resolution, chrom, normalisation)


def _apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _write(path, lengths, resolution, pixels):
    import hictkpy

    writer = hictkpy.hic.FileWriter(path, lengths, resolution)
    writer.add_pixels(pixels)
    writer.finalize()


def _read(path, resolution, chrom, normalisation):
    import hictkpy

    file = hictkpy.File(path, resolution)
    return file.chromosomes(), file.fetch(chrom, normalization=normalisation).to_coo()
