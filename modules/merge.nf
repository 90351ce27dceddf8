include { option ; common ; stubOf } from './options'

// Joins all into one results folder, and fails if anything that was planned is missing.
process MERGE {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(plan)
    path elements
    path weights
    path sequences
    path affinities
    path parts
    path notes, stageAs: 'notes/?/*'

    output:
    tuple val(meta), path("${meta.id}.merged"), emit: merged
    path 'versions.yml', emit: versions

    script:
    """
    cislink-merge \\
        ${option('--plan', plan)} \\
        ${option('--elements', elements)} \\
        ${option('--weights', weights)} \\
        ${option('--sequences', sequences)} \\
        ${option('--affinities', affinities)} \\
        ${option('--part', parts)} \\
        ${option('--notes', notes)} \\
        ${common(meta, task.ext.args, "${meta.id}.merged")}
    """

    stub:
    """
    ${stubOf("${meta.id}.merged", 'mkdir results; touch summary.txt results/links.parquet')}
    """
}
