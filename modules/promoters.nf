include { option ; sampleOption ; common ; stubOf } from './options'

// Takes a window at each gene's promoter as its one element.
process PROMOTERS {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(genes), path(expression, stageAs: 'expression/?/*')
    tuple path(fasta, stageAs: 'fasta/*'), path(index)
    path(blocklist, stageAs: 'blocklist/*')
    path(chrom_sizes, stageAs: 'chrom_sizes/*')

    output:
    tuple val(meta), path("${meta.id}.elements"), emit: elements
    path 'versions.yml', emit: versions

    script:
    """
    cislink-promoters \\
        ${option('--genes', genes)} \\
        ${option('--fasta', fasta)} \\
        ${option('--fasta-index', index)} \\
        ${sampleOption('--expression', expression, meta.expression)} \\
        ${option('--blocklist', blocklist)} \\
        ${option('--chrom-sizes', chrom_sizes)} \\
        ${common(meta, task.ext.args, "${meta.id}.elements")}
    """

    stub:
    """
    ${stubOf("${meta.id}.elements", "echo 'chr1,1,1000' >chromosomes.csv")}
    """
}
