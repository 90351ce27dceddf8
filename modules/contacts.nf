include { option ; common ; stubOf } from './options'

// Checks a contact map, and splits a text map by chromosome. Files after the first belong beside it, as norm vectors do.
process CONTACTS {
    tag "${meta.id}"
    label 'process_low'
    label 'process_long'

    input:
    tuple val(meta), path(contacts, stageAs: 'contacts/*', arity: '0..*')

    output:
    tuple val(meta), path("${meta.id}.map"), emit: map
    path 'versions.yml', emit: versions

    script:
    """
    cislink-contacts \\
        ${option('--contacts', meta.url ?: contacts.take(1))} \\
        ${option('--cooler-group', meta.group)} \\
        ${option('--contact-resolution', meta.resolution)} \\
        ${common(meta, task.ext.args, "${meta.id}.map")}
    """

    stub:
    """
    ${stubOf("${meta.id}.map", "echo '{}' >map.json")}
    """
}
