include { option ; common ; stubOf } from './options'

// Writes the files of ENCODE-rE2G and scE2G, and the IGVF format.
process EXPORT_E2G {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(results)

    output:
    tuple val(meta), path("${meta.id}.e2g"), emit: files
    path 'versions.yml', emit: versions

    script:
    """
    cislink-export-e2g \\
        ${option('--results', results)} \\
        ${common(meta, task.ext.args, "${meta.id}.e2g")}
    """

    stub:
    """
    ${stubOf("${meta.id}.e2g", 'mkdir results; touch results/stub_e2g')}
    """
}
