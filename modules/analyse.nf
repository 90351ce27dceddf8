include { option ; sampleOption ; common ; stubOf } from './options'

// Runs the analysis that meta.id names. meta.roles says what each file is to it.
process ANALYSE {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(results), path(files, stageAs: 'files/?/*')

    output:
    tuple val(meta), path("${meta.id}.analysis"), emit: analysis
    path 'versions.yml', emit: versions

    script:
    """
    cislink-analyse \\
        ${option('--analysis', meta.id)} \\
        ${option('--results', results)} \\
        ${sampleOption('--file', files, meta.roles?.collect { role -> [role] })} \\
        ${common(meta, task.ext.args, "${meta.id}.analysis")}
    """

    stub:
    """
    ${stubOf("${meta.id}.analysis", 'mkdir results; touch results/stub')}
    """
}
