"""From fine-mapped variants to genes, cell types and motifs."""
