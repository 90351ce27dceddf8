"""The links, genes and TFs that set cell types apart."""
