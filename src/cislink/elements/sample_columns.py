"""Which columns of a table hold samples, and what those samples are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from cislink.base.errors import InputError
from cislink.files.layout import Layout, folded, is_number
from cislink.files.tables import MISSING

# Numbers that describe a region or a gene, or the outcome of a test. Titles are matched as `folded` spells them.
_DESCRIPTIVE = re.compile(
    r"(gene|tx|transcript|peak|annotation)?(id|name|chr|chrom|chromosome|start|end|strand|width|length|size|version)"
    r"|seqnames|eff(ective)?length|(start|end)position|entrez(gene)?(id)?|index|unnamed\d+|thick(start|end)|itemrgb"
    r"|(abs)?summit|gccontent|gcpercent|percentgc|(shortest)?dist(ance)?(to\w+)?|focusratioregionsize|(group|cluster)?idx"
    r"|[pq]val(ue)?|padj|adjpval|fdr|fold|foldchange|log2?(foldchange|fc)|lfcse|stat|logcpm|called\d|conc"
    r"|(note|remark|comment)s?|peak|(detailed)?annotation|nearest\w+|gene(alias|description|type)"
    r"|block(count|sizes|starts?)"
)
_FILE_ENDING = re.compile(
    r"(\.m(Lb|Rp)\.(clN|mkD))?([._]?Aligned\.\w+\.out|[._](sorted|markdup|dedup))*\.(bam|cram|sam|bw|bigwig)$"
    r"|/? Tag Count in .*",
    re.I,
)


def is_descriptive(title: str) -> bool:
    return title.endswith("%") or _DESCRIPTIVE.fullmatch(folded(title)) is not None


def holds_numbers(layout: Layout, column: int) -> bool:
    """Tells values with a typing error or gaps, which are refused, from names and remarks, which are passed over."""
    cells = [text for text in layout.opening(column) if text not in ("", ".")]
    filled = [text for text in cells if text.lower() not in MISSING]
    return bool(cells) and 2 * sum(is_number("".join(text.split())) for text in filled) >= len(filled)


def distinct_titles(layout: Layout, columns: Sequence[int], spares: Iterable[str]) -> list[str]:
    """A column without a title goes by its spare name."""
    titles = [layout.title(at) if layout.title(at) else spare for at, spare in zip(columns, spares)]
    for title, count in Counter(titles).items():
        if count > 1:
            raise InputError(f"two columns are named '{title}'. Give each its own name.", layout.path)
    return titles


def without_file_parts(titles: Sequence[str]) -> list[str]:
    """`liver` for `bams/liver.mLb.clN.sorted.bam`, as counting tools title a column, if the names stay distinct."""
    names = []
    for title in titles:
        stem, endings = _FILE_ENDING.subn("", title)
        names.append(stem.rpartition("/")[2] if endings else title)
    return names if all(names) and len(set(names)) == len(names) else list(titles)
