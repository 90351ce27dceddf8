include { option ; common ; stubOf } from './options'

// Reads the genes and their TSSs from an annotation.
process GENES {
    tag "${meta.id}"
    label 'process_single'

    input:
    tuple val(meta), path(annotation, stageAs: 'annotation/*')
    path(chrom_sizes, stageAs: 'chrom_sizes/*')
    path(gene_list, stageAs: 'gene_list/*')
    path(ubiquitous_genes, stageAs: 'ubiquitous_genes/*')

    output:
    tuple val(meta), path("${meta.id}.genes"), emit: genes
    path 'versions.yml', emit: versions

    script:
    """
    cislink-genes \\
        ${option('--annotation', annotation)} \\
        ${option('--chrom-sizes', chrom_sizes)} \\
        ${option('--gene-list', gene_list)} \\
        ${option('--ubiquitous-genes', ubiquitous_genes)} \\
        ${common(meta, task.ext.args, "${meta.id}.genes")}
    """

    stub:
    """
    ${stubOf("${meta.id}.genes")}
    """
}
