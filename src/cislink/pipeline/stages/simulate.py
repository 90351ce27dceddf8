from pathlib import Path

from cislink.simulate.dataset import write_dataset


def run(out: Path) -> None:
    """Simulate the input of the test profiles: what `cislink simulate` writes for two cell types."""
    write_dataset(out, cell_types=2)
