include { option ; common ; stubOf } from './options'

// Gets the genes, promoters and blocklist of meta.genome, from a site's folder or from the web.
process REFERENCE {
    tag "${meta.id}"
    label 'process_single'

    input:
    tuple val(meta), path(folder, stageAs: 'folder/*')

    output:
    tuple val(meta), path("${meta.id}.reference"), emit: reference
    path 'versions.yml', emit: versions

    script:
    """
    cislink-reference \\
        ${option('--genome', meta.genome)} \\
        ${option('--reference-dir', folder)} \\
        ${common(meta, task.ext.args, "${meta.id}.reference")}
    """

    stub:
    """
    ${stubOf("${meta.id}.reference", "touch ${meta.files.join(' ')}")}
    """
}
