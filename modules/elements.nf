include { option ; sampleOption ; common ; stubOf } from './options'

// Chooses the elements of samples that share them, and measures their activity.
// meta.reads, meta.peaks, meta.expression and meta.cells list the samples of each file.
process ELEMENTS {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(genes), path(reads), path(called_peaks), path(peaks, stageAs: 'peaks/?/*'), path(include_list, stageAs: 'include_list/*'), path(expression, stageAs: 'expression/?/*'), path(cells, stageAs: 'cells/?/*')
    path(blocklist, stageAs: 'blocklist/*')
    path(chrom_sizes, stageAs: 'chrom_sizes/*')
    path(qnorm_reference, stageAs: 'qnorm_reference/*')

    output:
    tuple val(meta), path("${meta.id}.elements"), emit: elements
    path 'versions.yml', emit: versions

    script:
    """
    cislink-elements \\
        ${option('--genes', genes)} \\
        ${sampleOption('--reads', reads, meta.reads)} \\
        ${option('--called-peaks', called_peaks)} \\
        ${sampleOption('--peaks', peaks, meta.peaks)} \\
        ${sampleOption('--expression', expression, meta.expression)} \\
        ${sampleOption('--cells', cells, meta.cells)} \\
        ${option('--include-list', include_list)} \\
        ${option('--blocklist', blocklist)} \\
        ${option('--chrom-sizes', chrom_sizes)} \\
        ${option('--qnorm-reference', qnorm_reference)} \\
        ${common(meta, task.ext.args, "${meta.id}.elements")}
    """

    stub:
    """
    ${stubOf("${meta.id}.elements", "echo 'chr1,1,1000' >chromosomes.csv")}
    """
}
