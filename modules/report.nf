include { option ; common ; stubOf } from './options'

// Writes report.html.
process REPORT {
    tag "${meta.id}"
    label 'process_high'

    input:
    tuple val(meta), path(results), path(analyses)

    output:
    tuple val(meta), path("${meta.id}.report"), emit: report
    path 'versions.yml', emit: versions

    script:
    """
    cislink-report \\
        ${option('--results', results)} \\
        ${option('--analysis', analyses)} \\
        --threads ${task.cpus} \\
        ${common(meta, task.ext.args, "${meta.id}.report")}
    """

    stub:
    """
    ${stubOf("${meta.id}.report", 'mkdir results; touch results/stub')}
    """
}
