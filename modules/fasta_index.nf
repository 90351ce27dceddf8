include { option ; common ; stubOf } from './options'

// Checks and indexes the genome's sequence.
process FASTA_INDEX {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(fasta, stageAs: 'fasta/*')

    output:
    tuple val(meta), path("${meta.id}.index"), emit: index
    path 'versions.yml', emit: versions

    script:
    """
    cislink-fasta-index \\
        ${option('--fasta', fasta)} \\
        ${common(meta, task.ext.args, "${meta.id}.index")}
    """

    stub:
    """
    ${stubOf("${meta.id}.index")}
    """
}
