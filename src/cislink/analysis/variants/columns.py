"""What a table says about its variants besides their place: trait, credible set, PIP, alleles and consequence."""

from collections import Counter

import numpy as np
import polars as pl

from cislink.files.tables import MISSING, Table

_TRAIT = ("trait", "Disease", "phenotype", "trait_name", "trait_id", "study_id", "phenocode", "DISEASE/TRAIT")
SET_TITLES = (
    *("credible_set", "credible_set_id", "studyLocusId", "cs_id", "cs", "cs_name", "cs_index", "credset", "cred_set"),
    *("credset_id", "set_id", "SUSIE.CS", "susie_cs_id", "lead_variant_id"),
)
# These may mean something else in a table without PIPs.
_VAGUE_SET_TITLES = ("set", "signal")
_REGION = ("region", "region_id", "locus", "locus_id", "locus_name", "phenotype_id", "molecular_trait_id")
_IN_SET = ("is95CredibleSet", "is95_credset", "is95", "in_credible_set", "in_cs")
_PIP = (
    *("pip", "PosteriorProb", "posterior_probability", "postprob", "variable_prob", "prob", "snp_prob", "susie_pip"),
    *("SUSIE.PP", "PP", "posterior", "cs_specific_prob", "posterior_inclusion_probability"),
)
_ORDERED_ALLELES = (("ref_allele", "alt_allele"), ("reference_allele", "alternate_allele"))
# The first is the reference allele more often than not.
_UNORDERED_ALLELES = (
    *(("allele0", "allele1"), ("allele1", "allele2"), ("A0", "A1"), ("A2", "A1")),
    *(("other_allele", "effect_allele"), ("non_effect_allele", "effect_allele"), ("NEA", "EA"), ("OA", "EA")),
)
_ALLELES_IN_ID = r"[-_:](?P<position>\d{1,10})[-_:](?P<ref>[ACGTN]+)[-_:/>](?P<alt>[ACGTN]+)(?:[-_:]|$)"
_FLAGS = ("coding", "is_coding", "SpliceSite", "splice", "is_splice")
_CONSEQUENCES = ("most_severe", "most_severe_consequence", "consequence", "CONTEXT")
_CODING_TERMS = (
    r"(?i)missense|synonymous|stop_(gained|lost|retained)|start_lost|frameshift|inframe_|protein_altering|"
    r"coding_sequence_variant|splice_(acceptor|donor|region)"
)
_HOST_GENES = ("CodingVariantGene", "SpliceSiteVariantGene", "PromoterVariantGene", "gene_most_severe")
_YES = ["true", "t", "yes", "y", "1", "1.0"]
# A name that says nothing of the locus: 1, L1, cs_1.
NUMBERED_SET = r"(?i)^(l|cs|cred|set)?[_ ]?\d{1,3}$|^true$"


def described(rows: Table) -> pl.DataFrame:
    """The place, and trait, credible_set, pip, ref, alt, coding and `host_gene`, each null where it is not given.

    `in_set` is false for a variant that the file puts into no credible set.
    """
    pip = _pips(rows)
    table = rows.frame.select("chrom", "start", "end", "variant")
    table = table.with_columns(trait=_first(rows, *_TRAIT), pip=pip, coding=_coding(rows))
    hosts = [_first(rows, title) for title in _HOST_GENES]
    return table.with_columns(*_sets(rows, pip), *_alleles(rows), host_gene=pl.coalesce(hosts))


def own_columns(rows: Table) -> pl.DataFrame:
    """The file's columns as text under their titles. Of untitled ones, those that the result does not repeat."""
    layout, columns, uses = rows.layout, [], Counter[str]()
    for at in (int(name) for name in rows.frame.columns if name.isdecimal()):
        if layout.title(at) or (not layout.header and at not in layout.roles.values()):
            title = layout.title(at) if layout.header else f"column_{at + 1}"
            uses[title] += 1
            columns.append(rows.frame[str(at)].alias(title if uses[title] == 1 else f"{title}_{at + 1}"))
    return pl.DataFrame(columns)


def _find(rows: Table, *titles: str) -> int | None:
    """Our own tables have `coding` beside the user's `Coding`, so the exact title is tried first."""
    header = rows.layout.header
    return header.index(titles[0]) if header.count(titles[0]) == 1 else rows.layout.find(*titles)


def _cells(rows: Table, column: int | None) -> pl.Series:
    """A column's text, with null for empty cells and NA."""
    if column is None or str(column) not in rows.frame:
        return pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    text = rows.text(column, required=False)
    return text.set(text.str.to_lowercase().is_in(MISSING), None)


def _first(rows: Table, *titles: str) -> pl.Series:
    return _cells(rows, _find(rows, *titles))


def _is_yes(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(_YES)


def _pips(rows: Table) -> pl.Series:
    column = _find(rows, *_PIP)
    if column is None:
        return pl.repeat(None, len(rows), dtype=pl.Float64, eager=True)
    values = rows.numbers(column, least=0, missing=True)
    rows.refuse(values > 1.001, column, "a probability from 0 to 1")
    return pl.Series(np.minimum(values, 1)).fill_nan(None)


def _sets(rows: Table, pip: pl.Series) -> pl.DataFrame:
    region, member = _first(rows, *_REGION), _is_yes(_first(rows, *_IN_SET)).fill_null(True)
    titles = SET_TITLES + _VAGUE_SET_TITLES if pip.is_not_null().any() else SET_TITLES
    if _find(rows, *titles) is None:
        # PIPs without sets: the fine-mapped region stands in for them.
        names = region if pip.is_not_null().any() else region.clear(len(rows))
        return pl.select(credible_set=pl.when(member).then(names), in_set=member)
    names = _first(rows, *titles).str.replace(r"^(-?\d+)\.0$", "$1")
    # SuSiE marks the variants outside all sets with -1, and PolyFun with 0.
    none = "-1" if (names == "-1").any() or names.has_nulls() else "0"
    member &= ~(names.str.to_lowercase().is_in([none, "false"]) | names.str.contains(r"\d[-_:]-1$")).fill_null(True)
    # The UK Biobank release lists each variant once for each method.
    method = _first(rows, "method").str.to_lowercase()
    if (member & (method == "susie")).any():
        member &= (method != "finemap").fill_null(True)
    in_region = pl.when(names.str.contains(NUMBERED_SET)).then(region + "-" + names)
    return pl.select(credible_set=pl.when(member).then(pl.coalesce(in_region, names)), in_set=member)


def _alleles(rows: Table) -> pl.DataFrame:
    """Columns that name the reference allele count first, then IDs such as chr1:100:A:G, then any other pair."""
    layout = rows.layout
    ordered = [(layout.roles.get("ref"), layout.roles.get("alt"))]
    ordered += [(_find(rows, ref), _find(rows, alt)) for ref, alt in _ORDERED_ALLELES]
    unordered = [(layout.roles.get("other_allele"), layout.roles.get("effect_allele"))]
    unordered += [(_find(rows, ref), _find(rows, alt)) for ref, alt in _UNORDERED_ALLELES]
    pair = next((pair for pair in ordered + unordered if None not in pair), (None, None))
    ref, alt = (_cells(rows, column).str.to_uppercase() for column in pair)
    if pair not in ordered or None in pair:
        ids = _cells(rows, layout.roles.get("id", _find(rows, "variant_id", "variant", "v", "ID", "SNP", "rsid")))
        named = ids.fill_null(rows.frame["variant"]).str.extract_groups(_ALLELES_IN_ID).struct.unnest()
        # An ID with another position dates from before a liftover, which may have changed the strand.
        is_current = (named["position"].cast(pl.Int64) == rows.frame["start"] + 1).fill_null(False)
        ref, alt = named["ref"].zip_with(is_current, ref), named["alt"].zip_with(is_current, alt)
    alt = alt.str.replace_all(r",(<[^>]*>|\*)", "")
    usable = ref.str.contains(r"^[ACGTN]+$") & alt.str.contains(r"^(-|[ACGTN]+(,[ACGTN]+)*)$")
    return pl.select(ref=pl.when(usable).then(ref), alt=pl.when(usable).then(alt))


def _coding(rows: Table) -> pl.Series:
    signs = [_is_yes(_first(rows, title)) for title in _FLAGS]
    signs += [_first(rows, title).str.contains(_CODING_TERMS) for title in _CONSEQUENCES]
    known = [sign for sign in signs if sign.null_count() < len(sign)]
    # Most INFO fields hold no consequences, so finding none there says nothing.
    if (in_info := _cells(rows, rows.layout.roles.get("info")).str.contains(_CODING_TERMS)).any():
        known.append(in_info)
    if not known:
        return pl.repeat(None, len(rows), dtype=pl.Boolean, eager=True)
    return pl.select(pl.any_horizontal(known).fill_null(False)).to_series()
