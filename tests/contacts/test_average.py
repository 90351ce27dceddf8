"""Fits, averages and their commands."""

import numpy as np
import pytest
from typer.testing import CliRunner

from cislink.base.errors import InputError
from cislink.cli.contacts import app
from cislink.contacts.average import average_maps
from cislink.contacts.fit import decay, fit_power_law
from cislink.contacts.source import open_contacts
from cislink.contacts.treatment import for_abc
from tests.support.contact_maps import BIN, bedpe_text, dump_text, looked_up, read_chromosome, simulate_counts

BINS = 60
OFFSETS = abs(np.subtract.outer(np.arange(BINS), np.arange(BINS)))
EXACT = np.maximum(OFFSETS * BIN, BIN) ** -0.9 * np.exp(6)


def naive_fit(matrix):
    steps = np.array([step for step in range(1, BINS) if np.trace(matrix, step)])
    means = np.array([np.trace(matrix, step) for step in steps]) / np.count_nonzero(np.diagonal(matrix, 1))
    slope, scale = np.polyfit(np.log(steps * BIN), np.log(means + 1e-6), 1)
    return -slope, scale


def test_the_fit_leaves_out_chromosome_y(write):
    path = write("average.bed", dump_text(EXACT, prefix="chr1\t") + dump_text(EXACT**2, prefix="chrY\t"))
    assert fit_power_law(open_contacts(path)) == pytest.approx(naive_fit(EXACT))


def test_decay_is_the_mean_contact_at_each_distance(write):
    distances, contacts = decay(read_chromosome(write("a.bed", dump_text(EXACT, prefix="chr1\t")), "1"))
    assert distances[0] == BIN and 15 < len(distances) <= 40
    np.testing.assert_allclose(contacts, distances**-0.9 * np.exp(6), rtol=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chromosomes": ["chr9"]}, "no contacts on chr9"),
        ({"longest": 9000}, "two distances"),
        ({"longest": 1}, "must be below --longest"),
    ],
)
def test_an_impossible_fit_is_refused(write, options, message):
    with pytest.raises(InputError, match=message):
        fit_power_law(open_contacts(write("chr1.txt", dump_text(EXACT))), **options)


def test_the_average_follows_the_formula(write, tmp_path, capsys):
    maps = [simulate_counts(BINS, seed, depth=30, gamma=0.8 + seed / 10)[0] for seed in range(4)]
    for counts, dead in zip(maps, ([5, 9], [9], [], [BINS - 1])):
        counts[dead, :] = counts[:, dead] = 0
    folders = [write(f"{at}/chr1.txt", dump_text(counts)).parent for at, counts in enumerate(maps)]
    write("2/chrY.txt", dump_text(EXACT))
    average_maps([open_contacts(folder) for folder in folders], tmp_path / "average", reach=200_000)

    total, informed, log_distance = 0, 0, np.log(np.maximum(OFFSETS * BIN, 5000) + 1)
    for counts in maps:
        alive = counts.any(axis=1)
        scaled = counts / counts.sum(axis=1)[alive].mean()
        gamma, scale = naive_fit(scaled)
        total += scaled * np.exp(5.41 - 0.876 * log_distance - scale + gamma * log_distance)
        informed += np.outer(alive, alive)
    expected = np.where((informed >= 3) & (OFFSETS <= 40), total / informed, 0)
    average = open_contacts(tmp_path / "average")
    assert (average.is_average, average.chromosomes) == (True, ["chr1"])
    np.testing.assert_allclose(looked_up(for_abc(average.read("1", 0)), BINS), expected, rtol=1e-5)
    assert "chrY is left out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b_chr1.txt", dump_text(EXACT, 10_000), "a resolution that all maps have"),
        ("chr2.txt", dump_text(EXACT), "no chromosome in common"),
        ("b.bedpe", bedpe_text(EXACT), "cannot be averaged"),
    ],
    ids=["resolution", "chromosomes", "bedpe"],
)
def test_unlike_maps_are_not_averaged(write, tmp_path, name, text, message):
    sources = [open_contacts(write("chr1.txt", dump_text(EXACT))), open_contacts(write(name, text))]
    with pytest.raises(InputError, match=message):
        average_maps(sources, tmp_path / "average")
    assert not (tmp_path / "average").exists()


def test_an_average_does_not_mix_with_other_files(write, tmp_path):
    source = open_contacts(write("chr1.txt", dump_text(EXACT)))
    with pytest.raises(InputError, match="not empty"):
        average_maps([source, source], tmp_path)


def test_the_commands_average_and_then_fit(write, tmp_path):
    paths = [str(write(f"{seed}_chr1.txt", dump_text(simulate_counts(BINS, seed)[0]))) for seed in range(2)]
    assert CliRunner().invoke(app, ["average", *paths, "-o", str(tmp_path / "average")]).exit_code == 0
    header, row = CliRunner().invoke(app, ["fit", str(tmp_path / "average"), "--chromosomes", "1"]).stdout.splitlines()
    fitted = dict(zip(header.split(), map(float, row.split())))
    assert (fitted["gamma"], fitted["scale"]) == pytest.approx((0.876, 5.41), abs=0.05)
