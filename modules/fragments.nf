include { option ; common ; stubOf } from './options'

// Splits fragments by cell group. Each file has its table of cells, and each group gets a folder like that of READS.
// meta.samples lists the groups, and meta.folders their folders. Where files share a table, meta.tables numbers each one's.
// The groups in meta.by_cell are also kept cell by cell. meta.libraries names each file, to keep their cells apart.
process FRAGMENTS {
    tag "${meta.id}"
    label 'process_high'

    input:
    tuple val(meta), path(fragments, stageAs: 'fragments/?/*'), path(cells, stageAs: 'cells/?/*', arity: '1..*')

    output:
    tuple val(meta), path("${meta.id}.groups"), emit: groups
    path 'versions.yml', emit: versions

    script:
    """
    cislink-fragments \\
        ${option('--fragments', fragments)} \\
        ${option('--cells', meta.tables?.collect { at -> cells[at] } ?: cells)} \\
        ${option('--sample', meta.samples)} \\
        ${option('--folder', meta.folders)} \\
        ${option('--by-cell', meta.by_cell)} \\
        ${option('--library', meta.libraries)} \\
        --threads ${task.cpus} \\
        ${common(meta, task.ext.args, "${meta.id}.groups")}
    """

    stub:
    """
    ${stubOf("${meta.id}.groups", meta.folders.collect { folder -> "mkdir ${folder}; echo chr1,1,1000 >${folder}/chromosomes.csv" }.join('; '))}
    """
}
