include { option ; common ; stubOf } from './options'

// Cuts the elements' sequences from the genome.
process SEQUENCES {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(elements)
    tuple path(fasta, stageAs: 'fasta/*'), path(index)

    output:
    tuple val(meta), path("${meta.id}.sequences"), emit: sequences
    path 'versions.yml', emit: versions

    script:
    """
    cislink-sequences \\
        ${option('--elements', elements)} \\
        ${option('--fasta', fasta)} \\
        ${option('--fasta-index', index)} \\
        ${common(meta, task.ext.args, "${meta.id}.sequences")}
    """

    stub:
    """
    ${stubOf("${meta.id}.sequences", "echo 'chr1,1,1000' >chromosomes.csv")}
    """
}
