include { option ; sampleOption ; common ; stubOf } from './options'

// Scores the samples in meta.samples, or all. meta.correlated lists the sample of each of the correlations.
process LINKS {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(elements), path(weights), path(correlations)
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
        ${option('--trained', meta.trained)} \\
        ${sampleOption('--correlation', correlations, meta.correlated)} \\
        ${option('--learned-model', learned_model)} \\
        ${meta.no_link_tables ? '--no-link-tables' : ''} \\
        ${common(meta, task.ext.args, "${meta.id}.links")}
    """

    stub:
    """
    ${stubOf("${meta.id}.links")}
    """
}
