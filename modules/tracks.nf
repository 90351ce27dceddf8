include { option ; common ; stubOf } from './options'

// Writes browser tracks.
process TRACKS {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(results)

    output:
    tuple val(meta), path("${meta.id}.tracks"), emit: tracks
    path 'versions.yml', emit: versions

    script:
    """
    cislink-tracks \\
        ${option('--results', results)} \\
        ${common(meta, task.ext.args, "${meta.id}.tracks")}
    """

    stub:
    """
    ${stubOf("${meta.id}.tracks", 'mkdir results; touch results/stub')}
    """
}
