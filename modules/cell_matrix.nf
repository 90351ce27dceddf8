include { option ; sampleOption ; common ; stubOf } from './options'

// Takes elements from a peak-by-cell matrix, with the activity of each cell group.
// meta.reads and meta.expression list the groups of each H3K27ac file and each expression file.
process CELL_MATRIX {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(genes), path(matrix, stageAs: 'matrix/*'), path(cells, stageAs: 'cells/*'), path(reads), path(expression, stageAs: 'expression/?/*')
    path(blocklist, stageAs: 'blocklist/*')
    path(chrom_sizes, stageAs: 'chrom_sizes/*')

    output:
    tuple val(meta), path("${meta.id}.elements"), emit: elements
    path 'versions.yml', emit: versions

    script:
    """
    cislink-cell-matrix \\
        ${option('--genes', genes)} \\
        ${option('--matrix', matrix)} \\
        ${option('--cells', cells)} \\
        ${sampleOption('--reads', reads, meta.reads)} \\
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
