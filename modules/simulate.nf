include { common ; stubOf } from './options'

// Simulates the input of the test profiles. A stub run needs it too.
process SIMULATE {
    tag "${meta.id}"
    label 'process_single'

    input:
    val meta

    output:
    tuple val(meta), path("${meta.id}.data"), emit: data
    path 'versions.yml', emit: versions

    script:
    """
    cislink-simulate \\
        ${common(meta, task.ext.args, "${meta.id}.data")}
    """

    stub:
    """
    cislink-simulate \\
        ${common(meta, task.ext.args, "${meta.id}.data")}
    """
}
