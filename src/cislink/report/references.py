"""The works that the methods may cite."""

_REFERENCES = {
    "Fulco et al. 2019": "Fulco CP et al. (2019). Activity-by-contact model of enhancer–promoter regulation from "
    "thousands of CRISPR perturbations. Nature Genetics 51, 1664–1669.",
    "Gschwind et al. 2023": "Gschwind AR et al. (2023). An encyclopedia of enhancer-gene regulatory interactions in "
    "the human genome. bioRxiv, doi 10.1101/2023.11.09.563812.",
    "Hecker et al. 2023": "Hecker D et al. (2023). The adapted Activity-By-Contact model for enhancer–gene assignment "
    "and its application to single-cell data. Bioinformatics 39, btad062.",
    "Nasser et al. 2021": "Nasser J et al. (2021). Genome-wide enhancer maps link risk variants to disease genes. "
    "Nature 593, 238–243.",
    "Roider et al. 2007": "Roider HG et al. (2007). Predicting transcription factor affinities to DNA from a "
    "biophysical model. Bioinformatics 23, 134–141.",
    "Sheth, Qiu et al. 2024": "Sheth MU, Qiu WL et al. (2024). Mapping enhancer-gene regulatory interactions from "
    "single-cell data. bioRxiv, doi 10.1101/2024.11.23.624931.",
    "Zhang et al. 2008": "Zhang Y et al. (2008). Model-based analysis of ChIP-Seq (MACS). Genome Biology 9, R137.",
    "Granja et al. 2021": "Granja JM et al. (2021). ArchR is a scalable software package for integrative single-cell "
    "chromatin accessibility analysis. Nature Genetics 53, 403–411.",
    "Liang and Zeger 1986": "Liang KY, Zeger SL (1986). Longitudinal data analysis using generalized linear models. "
    "Biometrika 73, 13–22.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical "
    "and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289–300.",
    "Love et al. 2014": "Love MI et al. (2014). Moderated estimation of fold change and dispersion for RNA-seq data "
    "with DESeq2. Genome Biology 15, 550.",
    "Muzellec et al. 2023": "Muzellec B et al. (2023). PyDESeq2: a python package for bulk RNA-seq differential "
    "expression analysis. Bioinformatics 39, btad547.",
    "Simes 1986": "Simes RJ (1986). An improved Bonferroni procedure for multiple tests of significance. "
    "Biometrika 73, 751–754.",
    "Smyth 2004": "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression "
    "in microarray experiments. Statistical Applications in Genetics and Molecular Biology 3, 3.",
    "Trynka et al. 2015": "Trynka G et al. (2015). Disentangling the effects of colocalizing genomic annotations to "
    "functionally prioritize non-coding variants within complex-trait loci. American Journal of Human Genetics 97, "
    "139–152.",
}


def cited_in(text: str) -> list[str]:
    return [reference for citation, reference in sorted(_REFERENCES.items()) if citation in text]
