include { option ; sampleOption ; common ; stubOf } from './options'

// Calls peaks on some chromosomes. meta.reads lists the samples of each folder of reads.
process PEAKS {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(reads), val(chroms)
    path(chrom_sizes, stageAs: 'chrom_sizes/*')

    output:
    tuple val(meta), path("${meta.id}.peaks"), emit: peaks
    path 'versions.yml', emit: versions

    script:
    """
    cislink-peaks \\
        ${sampleOption('--reads', reads, meta.reads)} \\
        ${option('--chrom', chroms)} \\
        ${option('--chrom-sizes', chrom_sizes)} \\
        ${common(meta, task.ext.args, "${meta.id}.peaks")}
    """

    stub:
    """
    ${stubOf("${meta.id}.peaks")}
    """
}
