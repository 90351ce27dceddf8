include { option ; common ; stubOf } from './options'

// Scores the samples in meta.samples, or all.
process LINKS {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(elements), path(weights)
    path(learned_model, stageAs: 'learned_model/*')

    output:
    tuple val(meta), path("${meta.id}.links"), emit: links
    path 'versions.yml', emit: versions

    script:
    """
    cislink-links \\
        ${option('--elements', elements)} \\
        ${option('--weights', weights)} \\
        ${option('--sample', meta.samples)} \\
        ${option('--folder', meta.folders)} \\
        ${option('--learned-model', learned_model)} \\
        ${common(meta, task.ext.args, "${meta.id}.links")}
    """

    stub:
    """
    ${stubOf("${meta.id}.links")}
    """
}
