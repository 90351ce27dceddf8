include { option ; common ; stubOf } from './options'

// Computes each motif's TRAP affinity for the elements of some chromosomes, or of all if none is named.
process AFFINITIES {
    tag "${meta.id}"
    label 'process_medium'

    input:
    tuple val(meta), path(sequences), val(chroms)
    path(motifs, stageAs: 'motifs/*')

    output:
    tuple val(meta), path("${meta.id}.affinities"), emit: affinities
    path 'versions.yml', emit: versions

    script:
    """
    cislink-affinities \\
        ${option('--sequences', sequences)} \\
        ${option('--motifs', motifs)} \\
        ${option('--chrom', chroms)} \\
        --threads ${task.cpus} \\
        ${common(meta, task.ext.args, "${meta.id}.affinities")}
    """

    stub:
    """
    ${stubOf("${meta.id}.affinities")}
    """
}
