include { option ; common ; stubOf } from './options'

// Sums affinities into the gene-TF matrices of the samples in meta.samples, or of all.
process MATRICES {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(elements), path(weights), path(affinities)
    path(links, stageAs: 'links/*')

    output:
    tuple val(meta), path("${meta.id}.matrices"), emit: matrices
    path 'versions.yml', emit: versions

    script:
    """
    cislink-matrices \\
        ${option('--elements', elements)} \\
        ${option('--weights', weights)} \\
        ${option('--affinities', affinities)} \\
        ${option('--sample', meta.samples)} \\
        ${option('--folder', meta.folders)} \\
        ${option('--links', links)} \\
        ${meta.no_gene_tf ? '--no-gene-tf' : ''} \\
        ${common(meta, task.ext.args, "${meta.id}.matrices")}
    """

    stub:
    """
    ${stubOf("${meta.id}.matrices")}
    """
}
