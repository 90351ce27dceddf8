include { option ; common ; stubOf } from './options'

// Writes a sample's results as the files of the ABC pipeline. Those also show its reads and peaks, if it has any.
process EXPORT_ABC {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(elements), path(weights), path(reads), path(called_peaks), path(peaks, stageAs: 'peaks/*')
    path(chrom_sizes, stageAs: 'chrom_sizes/*')
    path(qnorm_reference, stageAs: 'qnorm_reference/*')

    output:
    tuple val(meta), path("${meta.id}.abc"), emit: files
    path 'versions.yml', emit: versions

    script:
    """
    cislink-export-abc \\
        ${option('--elements', elements)} \\
        ${option('--weights', weights)} \\
        ${option('--sample', meta.samples)} \\
        ${option('--folder', meta.folders)} \\
        ${option('--reads', reads)} \\
        ${option('--called-peaks', called_peaks)} \\
        ${option('--peaks', peaks)} \\
        ${option('--chrom-sizes', chrom_sizes)} \\
        ${option('--qnorm-reference', qnorm_reference)} \\
        ${common(meta, task.ext.args, "${meta.id}.abc")}
    """

    stub:
    """
    ${stubOf("${meta.id}.abc")}
    """
}
