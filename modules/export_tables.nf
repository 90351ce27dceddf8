include { option ; common ; stubOf } from './options'

// Writes AnnData files, and the gene-TF matrices as text.
process EXPORT_TABLES {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(results)

    output:
    tuple val(meta), path("${meta.id}.tables"), emit: files
    path 'versions.yml', emit: versions

    script:
    """
    cislink-export-tables \\
        ${option('--results', results)} \\
        ${common(meta, task.ext.args, "${meta.id}.tables")}
    """

    stub:
    """
    ${stubOf("${meta.id}.tables", 'mkdir results; touch results/stub_tables')}
    """
}
