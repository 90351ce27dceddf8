include { option ; common ; stubOf } from './options'

// Correlates RNA with accessibility over the cells of the one group in meta.samples.
process CORRELATION {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(elements), path(fragments), path(rna), path(called_peaks), path(peaks, stageAs: 'peaks/*')

    output:
    tuple val(meta), path("${meta.id}.correlation"), emit: correlation
    path 'versions.yml', emit: versions

    script:
    """
    cislink-correlation \\
        ${option('--elements', elements)} \\
        ${option('--sample', meta.samples)} \\
        ${option('--fragments', fragments)} \\
        ${option('--rna', rna)} \\
        ${option('--called-peaks', called_peaks)} \\
        ${option('--peaks', peaks)} \\
        ${common(meta, task.ext.args, "${meta.id}.correlation")}
    """

    stub:
    """
    ${stubOf("${meta.id}.correlation")}
    """
}
