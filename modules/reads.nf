include { option ; common ; stubOf } from './options'

// Decodes one file of meta.assay into sorted positions.
process READS {
    tag "${meta.id}"
    label 'process_medium'

    input:
    tuple val(meta), path(reads, stageAs: 'reads/*')

    output:
    tuple val(meta), path("${meta.id}.reads"), emit: reads
    path 'versions.yml', emit: versions

    script:
    """
    cislink-reads \\
        ${option('--reads', reads)} \\
        ${option('--assay', meta.assay)} \\
        --threads ${task.cpus} \\
        ${common(meta, task.ext.args, "${meta.id}.reads")}
    """

    stub:
    """
    ${stubOf("${meta.id}.reads", "echo 'chr1,1,1000' >chromosomes.csv")}
    """
}
