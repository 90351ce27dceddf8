include { option ; common ; stubOf } from './options'

// Computes each model's element-gene weights on some chromosomes, or on all if none is named.
// Without contacts, or a map at meta.url, they come from distance. With meta.parts, the files are those of a map's folder.
process WEIGHTS {
    tag "${meta.id}"
    label 'process_low'

    input:
    tuple val(meta), path(elements), path(contacts, stageAs: 'contacts/*', arity: '0..*'), val(chroms)

    output:
    tuple val(meta), path("${meta.id}.weights"), emit: weights
    path 'versions.yml', emit: versions

    script:
    def map = meta.url ?: (meta.parts ? 'contacts' : contacts.take(1))
    """
    cislink-weights \\
        ${option('--elements', elements)} \\
        ${option('--contacts', map)} \\
        ${option('--cooler-group', meta.group)} \\
        ${option('--contact-resolution', meta.resolution)} \\
        ${option('--chrom', chroms)} \\
        ${option('--cohort', meta.parent)} \\
        ${common(meta, task.ext.args, "${meta.id}.weights")}
    """

    stub:
    """
    ${stubOf("${meta.id}.weights")}
    """
}
