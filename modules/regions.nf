include { option ; sampleOption ; common ; stubOf } from './options'

// Takes elements and their activity from a table of regions.
process REGIONS {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(genes), path(regions, stageAs: 'regions/*'), path(expression, stageAs: 'expression/?/*')
    path(blocklist, stageAs: 'blocklist/*')
    path(chrom_sizes, stageAs: 'chrom_sizes/*')

    output:
    tuple val(meta), path("${meta.id}.elements"), emit: elements
    path 'versions.yml', emit: versions

    script:
    """
    cislink-regions \\
        ${option('--genes', genes)} \\
        ${option('--regions', regions)} \\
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
