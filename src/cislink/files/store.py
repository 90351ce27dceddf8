"""The files that cislink writes for itself: arrays, small tables and JSON records."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl


def save_arrays(folder: Path, arrays: Mapping[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        array = np.asarray(array, order="C")
        with (folder / f"{name}.npy").open("wb") as file:
            # np.save would hide why a write failed, and a full disk must be reported as such.
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
            file.write(array.reshape(-1).view(np.uint8).data)


def map_array(path: Path) -> np.ndarray:
    """An array whose parts are read from disk when they are used."""
    return np.asarray(np.load(path, mmap_mode="r"))


def map_arrays(folder: Path) -> dict[str, np.ndarray]:
    return {path.stem: map_array(path) for path in sorted(folder.glob("*.npy"))}


def save_parquet(path: Path, table: pl.DataFrame) -> None:
    with path.open("wb") as file:
        table.rechunk().write_parquet(file, compression="lz4", statistics=False, row_group_size=max(len(table), 1))


def load_parquet(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(path, columns=columns, glob=False, hive_partitioning=False)


def scan_parquet(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def save_json(path: Path, record: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def load_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
