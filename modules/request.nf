include { option ; common ; stubOf } from './options'

// Checks the parameters and the sample sheet, and lists the files that they name. A stub run needs it too.
process REQUEST {
    tag "${meta.id}"
    label 'process_single'
    // It also tells whether the Python package has changed, which Nextflow cannot see.
    cache false

    input:
    tuple val(meta), path(parameters), path(sheet, stageAs: 'sheet/*')

    output:
    tuple val(meta), path("${meta.id}.request"), emit: request
    path 'versions.yml', emit: versions

    script:
    """
    cislink-request \\
        ${option('--params-file', parameters)} \\
        ${option('--sheet', sheet)} \\
        ${option('--pipeline-version', meta.version)} \\
        ${common(meta, task.ext.args, "${meta.id}.request")}
    """

    stub:
    """
    cislink-request \\
        ${option('--params-file', parameters)} \\
        ${option('--sheet', sheet)} \\
        ${option('--pipeline-version', meta.version)} \\
        ${common(meta, task.ext.args, "${meta.id}.request")}
    """
}
