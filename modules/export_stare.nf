include { option ; common ; stubOf } from './options'

// Writes the links and gene-TF matrices of samples that share weights as STARE's files.
process EXPORT_STARE {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(elements), path(weights), path(matrices)

    output:
    tuple val(meta), path("${meta.id}.stare"), emit: files
    path 'versions.yml', emit: versions

    script:
    """
    cislink-export-stare \\
        ${option('--elements', elements)} \\
        ${option('--weights', weights)} \\
        ${option('--matrices', matrices)} \\
        ${option('--sample', meta.samples)} \\
        ${option('--folder', meta.folders)} \\
        ${common(meta, task.ext.args, "${meta.id}.stare")}
    """

    stub:
    """
    ${stubOf("${meta.id}.stare")}
    """
}
