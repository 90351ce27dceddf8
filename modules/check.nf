include { option ; sampleOption ; common ; stubOf } from './options'

// Checks the small inputs, finds the samples, and decides which of them share elements and contacts.
// meta.locations says what the parameters and the sheet call each of the files. A stub run needs this too.
process CHECK {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(parameters), path(files, stageAs: 'files/?/*'), path(genes)

    output:
    tuple val(meta), path("${meta.id}.plan"), emit: plan
    path 'versions.yml', emit: versions

    script:
    """
    cislink-check \\
        ${option('--params-file', parameters)} \\
        ${sampleOption('--file', files, meta.locations.collect { location -> [location] })} \\
        ${option('--genes', genes)} \\
        ${common(meta, task.ext.args, "${meta.id}.plan")}
    """

    stub:
    """
    cislink-check \\
        ${option('--params-file', parameters)} \\
        ${sampleOption('--file', files, meta.locations.collect { location -> [location] })} \\
        ${option('--genes', genes)} \\
        ${common(meta, task.ext.args, "${meta.id}.plan")}
    """
}
