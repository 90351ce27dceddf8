"""What changes between conditions: elements, links, genes and TFs."""
