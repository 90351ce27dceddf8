"""The data files of a folder that a user gives in place of a file."""

import re
from pathlib import Path

from cislink.base.errors import InputError

_NOT_DATA = r"(?i)^[._]|^readme|\.(tbi|csi|idx|md5|crc|log|md)$"
_ENDINGS = r"(?i)(?<=.)(\.(tsv|csv|txt|tab|bed|vcf|xlsx?|parquet|snappy|b?gz|bz2|xz|zst))+$"


def data_files(path: Path) -> list[Path]:
    """The file itself, or a folder's files by name, without hidden ones, indexes and notes."""
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.is_file() and not re.search(_NOT_DATA, file.name))
    if not files:
        raise InputError("this folder holds no data files.", path)
    return files


def plain_name(path: Path) -> str:
    """A file's name without the endings of tables and of compression."""
    return re.sub(_ENDINGS, "", path.name)
