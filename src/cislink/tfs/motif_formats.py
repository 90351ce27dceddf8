"""The syntax of motif files: each format's lines become records of names and numbers."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from cislink.base import limits
from cislink.base.errors import InputError

Lines = Iterable[tuple[int, str]]
BASES = ["A", "C", "G", "T"]
_IUPAC = "ACGTURYSWKMBDHVN"
TRANSFAC_MATRIX = ("P0", "PO")
UNIPROBE_ROW = re.compile(r"[ACGT]:\s+-?\.?\d")


@dataclass
class Record:
    """A motif as it is written. Whether a row is a position or a base is None where the format does not say."""

    path: Path
    line: int
    id: str = ""
    name: str = ""
    rows: list[list[float]] = field(default_factory=list)
    bases: list[str] = field(default_factory=list)
    row_is_position: bool | None = True
    site_count: float | None = None
    sites_assumed: bool = False
    ln_r0: float | None = None
    # CIS-BP lists the motifs that it may not pass on, without their rows.
    may_be_empty: bool = False

    def label(self, otherwise: str = "") -> str:
        """The ID, or else the name."""
        return next(filter(None, (self.id, self.name)), otherwise)

    def error(self, problem: str, line: int | None = None) -> InputError:
        motif = f"motif {self.label()[:60]}" if self.label() else "the motif"
        return InputError(f"{motif} {problem}", self.path, self.line if line is None else line)

    def number(self, word: str, line: int) -> float:
        if not _is_number(word):
            remedy = "Write numbers as in 12 or 0.25. If the file is in another format, convert it to JASPAR or MEME."
            raise self.error(f"has '{word[:30]}' where a number belongs. {remedy}", line)
        return float(word)

    def add_row(self, words: list[str], line: int) -> None:
        if max(len(words), len(self.rows) + 1) > limits.MOTIF_LENGTH:
            raise self.error(f"is longer than the limit of {limits.MOTIF_LENGTH} positions. Trim or remove it.")
        self.rows.append([self.number(word, line) for word in words])
        if self.row_is_position and len(words) != 4:
            raise self.error(f"has {len(words)} numbers in a row. Give four, for A, C, G and T.", line)


def transfac(path: Path, lines: Lines) -> Iterator[Record]:
    """Two-letter tags; numbered rows follow the `P0` or `PO` line, each perhaps ending in a consensus letter."""
    record, in_matrix = None, False
    for number, line in lines:
        tag, *words = line.split()
        tag = tag.upper()
        opens = tag in ("AC", "ID", *TRANSFAC_MATRIX)
        if record and (tag == "//" or (opens and record.bases) or (tag == "AC" and record.id)):
            yield record
            record = None
        if opens and not record:
            record = Record(path, number)
        in_matrix = tag in TRANSFAC_MATRIX or (in_matrix and tag[0].isdigit())
        if record and tag in TRANSFAC_MATRIX:
            record.bases = [word.upper() for word in words] if words else BASES
        elif record and in_matrix:
            if not tag.isdecimal():
                raise record.error("has a row that does not start with its position, such as 01. Add it.", number)
            record.add_row(_without_consensus(words), number)
        elif tag.isdecimal():
            raise InputError("this row of counts is outside a matrix. Put it under a 'P0 A C G T' line.", path, number)
        elif record and words and tag == "AC":
            record.id = words[0]
        elif record and words and (tag == "ID" or (tag == "NA" and not record.name)):
            record.name = words[0]
    if record and in_matrix:
        raise record.error("is cut short: the file ends inside its matrix. If it is complete, add a last line '//'.")
    if record:
        yield record


def stamp(path: Path, lines: Lines) -> Iterator[Record]:
    """STAMP's short TRANSFAC: `DE name`, numbered rows, and `XX`."""
    record = None
    for number, line in lines:
        tag, *words = line.split()
        if tag.upper() == "DE":
            if record:
                yield record
            record = Record(path, number, words[0] if words else "")
        elif record and tag.upper() in TRANSFAC_MATRIX:
            record.bases = [word.upper() for word in words]
        elif record and _is_number(tag):
            record.add_row(_without_consensus(words), number)
    if record:
        yield record


def cisbp(path: Path, lines: Lines) -> Iterator[Record]:
    """CIS-BP: numbered rows under `Pos A C G T`. Its file of many motifs has their names above that line."""
    record = None
    for number, line in lines:
        tag, *words = re.sub(r'[\s,;"]+', " ", line).strip().split(" ")
        if record and record.bases and _is_number(tag):
            record.add_row(words, number)
            continue
        if record and record.bases:
            yield record
            record = None
        if not record:
            record = Record(path, number, path.name.removesuffix(".gz").removesuffix(".txt"), may_be_empty=True)
        if tag.lower() == "pos":
            record.bases = [word.upper() for word in words]
        elif tag == "Motif" and words:
            record.id = words[0]
        elif tag == "TF" and len(words) > 1 and words[0] == "Name":
            record.name = words[1]
    if record:
        yield record


def uniprobe(path: Path, lines: Lines) -> Iterator[Record]:
    """UniPROBE: a title, and rows that start with `A:`, `C:`, `G:` and `T:`. Its full files add other matrices."""
    title = ""
    for is_matrix, group in groupby(lines, lambda line: UNIPROBE_ROW.match(line[1]) is not None):
        if not is_matrix:
            *_, (_, title) = group
        elif not re.match(r"(?i)enrichment score matrix|energy matrix|reverse complement|PO\s", title):
            name = re.sub(r"^(Gene|Protein):\s*|^Probability matrix.*", "", title).split()[:1]
            for record in headed(path, group):
                record.id = "".join(name)
                yield record


def _without_consensus(words: list[str]) -> list[str]:
    return words[:-1] if len(words) == 5 and words[-1].isalpha() else words


def meme(path: Path, lines: Lines) -> Iterator[Record]:
    """MEME's minimal format and its full text output. Only the letter-probability matrices are read."""
    record, in_matrix, width = None, False, None
    for number, line in lines:
        words = line.split()
        if words[0] == "MOTIF":
            if record:
                yield _complete(record, width)
            id_, name, *_ = [*words[1:], "", ""]
            record = Record(
                path, number, id_, "" if re.fullmatch(r"(MEME|DREME|STREME)(-\d+)?|width=?", name) else name
            )
            in_matrix = False
        elif words[0].lower() == "letter-probability":
            if record is None or record.rows:
                raise InputError("this matrix has no name. Put a 'MOTIF name' line above it.", path, number)
            stated = dict(re.findall(r"\b(w|nsites)\s*=\s*(\S+)", line))
            width = record.number(stated["w"], number) if "w" in stated else None
            record.site_count = record.number(stated.get("nsites", "0"), number)
            in_matrix = True
        elif record and in_matrix and any(map(_is_number, words[:4])) and words[0] != "log-odds":
            record.add_row(words, number)
        else:
            in_matrix = False
    if record:
        yield _complete(record, width)


def _complete(record: Record, width: float | None) -> Record:
    if not record.rows:
        raise record.error("has no letter-probability matrix. Log-odds weights cannot be used; give probabilities.")
    if width not in (None, len(record.rows)):
        raise record.error(f"states w= {width:g} but has {len(record.rows)} rows. Copy or download the file again.")
    return record


def headed(path: Path, lines: Lines) -> Iterator[Record]:
    """JASPAR, HOMER, HOCOMOCO, Kellis and PSEM: a `>` line, which a lone matrix may lack, and rows of numbers."""
    record = None
    for number, line in lines:
        if line.startswith(">"):
            if record:
                yield _by_letters(record)
            record = _from_header(Record(path, number, row_is_position=None), line[1:])
            continue
        if not record:
            record = Record(path, number, row_is_position=None)
        words = re.sub(r"[\[\]|:]", " ", line).split()
        if words and len(words[0]) == 1 and words[0].upper() in _IUPAC:
            record.bases.append(words.pop(0).upper())
        record.add_row(words, number)
    if record:
        yield _by_letters(record)


def _by_letters(record: Record) -> Record:
    """A letter before each row is its base in JASPAR, and the position's consensus in Kellis's files."""
    if not record.bases:
        return record
    holds_positions = all(len(row) == 4 and abs(sum(row) - 1) < 0.01 for row in record.rows)
    if holds_positions and len(record.bases) == len(record.rows) and not _holds_bases(record):
        record.bases, record.name, record.row_is_position = [], record.id, True
    else:
        record.row_is_position = False
    return record


def _holds_bases(record: Record) -> bool:
    return sorted(record.bases) == BASES and all(abs(sum(column) - 1) < 0.01 for column in zip(*record.rows))


def _from_header(record: Record, header: str) -> Record:
    names, is_psem, ln_r0 = header.partition("lnR0:")
    words = names.split()
    record.id, record.name, *_ = [*words, "", ""]
    if is_psem:
        record.ln_r0 = record.number([*ln_r0.split(), ""][0], record.line)
        record.row_is_position = True
    elif any(map(_is_number, words[2:])) and set(words[0]) <= set(_IUPAC):
        # HOMER: the consensus, then the name followed by its source or by a best guess, then a threshold.
        record.id, record.name = words[1], re.split(r"/(?![^(/]*\))|,BestGuess", words[1])[0]
        record.row_is_position = True
    return record


def _is_number(word: str) -> bool:
    try:
        return math.isfinite(float(word))
    except ValueError:
        return False
