"""The analyses that a run can add. A new one is a module in `cislink.commands` and an entry here."""

from collections.abc import Mapping
from typing import NamedTuple


class Analysis(NamedTuple):
    # The module of `cislink.commands` that has its `check` and its `run`.
    module: str
    # The setting that asks for it.
    switch: str
    # For the report. `method` may show the value of `switch` as {}, and `captions` go by the plots' names.
    title: str
    question: str
    method: str
    captions: Mapping[str, str] = {}
    # The setting behind each file argument of `check` and `run`, and behind each further one.
    files: Mapping[str, str] = {}
    options: Mapping[str, str] = {}


_PRECISION_RECALL = {"precision_recall": "Precision against recall, as the threshold falls."}

# By the name of each one's folder below analysis/.
ANALYSES = {
    "compare": Analysis(
        module="compare",
        switch="compare",
        files={"gene_sets": "gene_sets"},
        title="Comparison of cell types",
        question="Which links the samples share, and which genes and TFs are specific to one of them.",
        method="Links were compared between the samples.",
        captions={
            "sharing": "How many samples share each link.",
            "upset": "The links that are present in exactly these samples. A link is present wherever it is not "
            "clearly weaker than in its strongest sample.",
            "specific_links": "The links that differ most, with their strength in each sample as a share of the "
            "highest.",
            "tfs": "The motif families whose sites go with higher activity in each sample. Where expression is "
            "known, the best motif of an expressed TF follows the family name.",
        },
    ),
    "contrast": Analysis(
        module="contrast",
        switch="contrast",
        title="Contrasts between conditions",
        question="Which elements, links, genes and TFs change between conditions.",
        method="Conditions were compared on shared elements.",
        captions={
            "volcano": "Effect size against p-value, for each element.",
            "ma": "Effect size against mean signal, for each element.",
            "pca": "The replicates, by the principal components of their most variable elements.",
        },
    ),
    "network": Analysis(
        module="network",
        switch="network",
        title="TF networks",
        question="Which TFs have a site in the elements linked to each gene.",
        method="TFs were connected to genes through the motif sites in linked elements.",
    ),
    "crispr": Analysis(
        module="crispr",
        switch="crispr_labels",
        files={"labels": "crispr_labels"},
        title="CRISPR benchmark",
        question="How well each score finds the element-gene pairs that a CRISPR screen confirmed. "
        "A higher curve is better.",
        method="Scores were benchmarked against the CRISPR screen in {}.",
        captions=_PRECISION_RECALL,
    ),
    "train": Analysis(
        module="train",
        switch="train",
        files={"labels": "crispr_labels"},
        title="Learned score",
        question="A score trained on the CRISPR screen, evaluated on held-out chromosomes.",
        method="A further score was trained on that screen.",
        captions=_PRECISION_RECALL,
    ),
    "eqtl": Analysis(
        module="eqtl",
        switch="eqtls",
        files={"eqtls": "eqtls"},
        title="eQTL benchmark",
        question="How often the links join a fine-mapped eQTL variant to its gene.",
        method="Links were benchmarked against the fine-mapped eQTLs in {}.",
        captions={"recall": "The share of supported pairs among the best-scored links."},
    ),
    "variants": Analysis(
        module="variants",
        switch="variants",
        files={
            "variants": "variants",
            "chain": "variant_chain",
            "background": "variant_background",
            "gene_list": "variant_genes",
            "fasta": "fasta",
        },
        options={"gene_types": "variant_gene_types", "check_assembly": "check_assembly"},
        title="Variants",
        question="The genes, cell types and motifs that the variants may act on.",
        method="The variants in {} were assigned to genes through the linked elements that they overlap.",
        captions={
            "links": "The scores of the variants' links.",
            "enrichment": "Enrichment of each trait's variants in each sample's enhancers.",
            "locus": "A credible set: its variants by PIP, over the links of the elements that hold them.",
        },
    ),
    "expression": Analysis(
        module="expression_model",
        switch="expression_model",
        title="Expression model",
        question="How well the gene-TF matrix predicts the expression of held-out genes, and which TFs the "
        "prediction rests on.",
        method="Expression was predicted from the gene-TF matrices by a cross-validated elastic net.",
        captions={
            "accuracy": "Correlation of predicted with measured expression.",
            "coefficients": "Each TF's weight in the prediction.",
        },
    ),
}
