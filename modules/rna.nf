include { option ; sampleOption ; common ; stubOf } from './options'

// Splits RNA counts by cell group, and for a sample without a table of cells its fragments too.
// meta.expression lists the samples of each matrix, and meta.made the folders that this writes.
process RNA {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(genes), path(expression, stageAs: 'expression/?/*'), path(cells, stageAs: 'cells/?/*'), path(fragments, stageAs: 'fragments/?/*')

    output:
    tuple val(meta), path("${meta.id}.counts"), emit: counts
    path 'versions.yml', emit: versions

    script:
    """
    cislink-rna \\
        ${option('--genes', genes)} \\
        ${sampleOption('--expression', expression, meta.expression)} \\
        ${option('--sample', meta.samples)} \\
        ${option('--folder', meta.folders)} \\
        ${option('--cells', cells)} \\
        ${option('--fragments', fragments)} \\
        ${common(meta, task.ext.args, "${meta.id}.counts")}
    """

    stub:
    """
    ${stubOf("${meta.id}.counts", "mkdir ${meta.made.join(' ')}")}
    """
}
