"""What the page says of the analyses' tables, and what it shows of them first."""

from typing import NamedTuple


class TableWords(NamedTuple):
    title: str
    caption: str = ""
    # A key table is shown at once, and the others when they are opened.
    is_key: bool = False
    # The columns that are shown at first, with spaces between them. By default, all.
    columns: str = ""
    # The rows shown at first are one for each value of `once_per`, and the largest, of either sign, in `by_size`.
    once_per: str = ""
    by_size: str = ""


# These hold the points of a plot.
PLOTTED_ONLY = ("curves", "pairs")

# The title and question of the parts that get a section of their own, by analysis and file name.
OWN_SECTIONS = {
    ("compare", "tfs"): (
        "TF activity",
        "Which TFs' motifs go with higher activity in each sample than in the others. "
        "TFs of one family have similar motifs, so a motif alone cannot tell which of them acts.",
    )
}

_PER_FAMILY = "The best motif of each family is shown first."
_COMPARE = {
    "summary": TableWords("Links per sample", "Unique links are clearly stronger than in every other sample.", True),
    "specific_genes": TableWords("Specific genes", "The genes whose expression is specific to one sample.", True),
    "enrichment": TableWords("Gene sets", "Enrichment of each gene set among the specific genes.", True),
    "tfs": TableWords(
        "Motifs",
        f"The effect is the log2 fold change in activity per unit of the motif's affinity rank. {_PER_FAMILY}",
        True,
        "sample rank tf family effect p_value fdr tpm expressed_members",
        once_per="family",
    ),
    "top_links": TableWords(
        "Links that differ most",
        "The fold change is in strength, between the strongest sample and the next.",
        True,
        "strongest_in gene_name chrom start end log2_fold_change strength",
        once_per="start",
    ),
    "links": TableWords("All links", "In genome order, with each sample's score, activity and strength."),
    "similarity": TableWords("Similarity of samples", "The links that each pair of samples shares."),
    "intersections": TableWords("Combinations of samples", "The links that are present in exactly these samples."),
    "gene_features": TableWords("Links of the specific genes"),
}
_CONTRAST = {
    "summary": TableWords("Changes", "The numbers that go up and down, at an FDR of 5%.", True),
    "tfs": TableWords(
        "TFs",
        f"A positive effect means that elements with the motif gain activity. {_PER_FAMILY}",
        True,
        once_per="family",
        by_size="effect",
    ),
    "genes": TableWords("Genes", "The effect is the log2 fold change in the summed strength of a gene's links.", True),
    "links": TableWords("Links", "The effect is the log2 fold change in strength."),
    "elements": TableWords("Elements", "The effect is the log2 fold change in signal."),
    "replicates": TableWords("Replicates", "Each replicate's condition and principal components."),
}
_VARIANTS = {
    "enrichment": TableWords(
        "Cell types",
        "Enrichment of each trait's non-coding variants in each sample's linked enhancers.",
        True,
        "trait sample enrichment ci_low ci_high p_value fdr conditional_p_value loci loci_in_enhancers",
    ),
    "loci": TableWords(
        "Genes of each credible set",
        "Genes are ranked by their best link to any variant of the set. The top gene of each set is shown first.",
        True,
        "trait rank gene_name score best_sample best_variant best_pip nearest_gene coding status",
        once_per="credible_set",
    ),
    "mechanisms": TableWords(
        "From variant to TF and gene",
        "Linked variants that change a motif. The effect is the log2 ratio of the alleles' affinities, alt over ref.",
        True,
        "variant sample element tf gene_name effect score trait pip",
    ),
    "summary": TableWords("Variants per sample", "How many lie in active elements, and how many of those are linked."),
    "variants": TableWords("Each variant", "Its best gene, or the reason why it has none."),
    "links": TableWords("Links", "One row for each variant, sample and gene."),
    "motifs": TableWords("Changed motifs", "The effect is the log2 ratio of the alleles' affinities, alt over ref."),
    "unlifted": TableWords("Variants that could not be lifted"),
}
_BENCHMARK = {"summary": TableWords("Accuracy", "", True), "comparisons": TableWords("Predictors compared")}

# By analysis and file name, in the order of the page.
TABLES = {
    "compare": _COMPARE,
    "contrast": _CONTRAST,
    "network": {"summary": TableWords("Size of each network", "", True)},
    "variants": _VARIANTS,
    "crispr": _BENCHMARK,
    "train": _BENCHMARK,
    "eqtl": _BENCHMARK,
    "expression": {
        "accuracy": TableWords("Accuracy", "Measured on held-out genes.", True),
        "coefficients": TableWords("Weights of the TFs", "", True),
    },
}
