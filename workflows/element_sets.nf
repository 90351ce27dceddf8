include { READS } from '../modules/reads'
include { FRAGMENTS } from '../modules/fragments'
include { RNA } from '../modules/rna'
include { CORRELATION } from '../modules/correlation'
include { PEAKS } from '../modules/peaks'
include { ELEMENTS } from '../modules/elements'
include { REGIONS } from '../modules/regions'
include { CELL_MATRIX } from '../modules/cell_matrix'
include { PROMOTERS } from '../modules/promoters'
include { accepted ; fileOf ; gather ; joinShards ; shardOf ; shards } from './channels'
include { contentsOf } from './locations'

// From reads, fragments, a matrix or a table to elements and their activity in each sample.
workflow ELEMENT_SETS {
    take:
    ch_plan
    ch_genes // [meta, folder]
    ch_genome // [FASTA, its index], if there are motifs

    main:
    ch_blocklist = fileOf(ch_plan, 'blocklist')
    ch_sizes = fileOf(ch_plan, 'chrom_sizes')

    // Per file
    READS(ch_plan.flatMap { plan ->
        plan.reads.collect { reads -> [[id: reads.id, assay: reads.assay, options: plan.options.reads, code: plan.code], reads.path] }
    })
    FRAGMENTS(ch_plan.flatMap { plan ->
        plan.fragments.collect { cells ->
            def meta = [id: 'cells', samples: cells.samples, folders: cells.folders, tables: cells.table_of_file, by_cell: cells.by_cell, libraries: cells.libraries, options: plan.options.fragments, code: plan.code]
            [meta, paths(cells.files), paths(cells.tables)]
        }
    })
    ch_decoded = accepted(READS.out.reads)
    ch_groups = accepted(FRAGMENTS.out.groups)
    ch_reads = ch_decoded.mix(ch_groups.flatMap { meta, folder -> meta.folders.collect { id -> [[id: id], folder.resolve(id)] } })

    // Per chromosome
    ch_callers = ch_plan.flatMap { plan -> plan.peak_calls.collect { entry -> [entry, plan] } }
    PEAKS(
        gather(ch_callers, 'reads', ch_reads).flatMap { entry, plan, reads ->
            def all = entry.by_chromosome ? shards(reads, plan.shard_megabases) : [[]]
            all.collect { chroms -> [shardOf(entry.id, chroms, all) + [reads: entry.reads_of, options: plan.options.peaks], reads, chroms] }
        },
        ch_sizes,
    )
    ch_called = accepted(PEAKS.out.peaks)
    ch_peaks = joinShards(ch_called)

    // Per element set
    ch_planned = ch_plan.flatMap { plan -> plan.sets.collect { entry -> [entry, plan] } }
    ch_sets = gather(gather(gather(ch_planned, 'genes', ch_genes), 'reads', ch_reads), 'peak_calls', ch_peaks)
        .map { entry, plan, genes, reads, peaks ->
            def meta = [id: entry.id, options: plan.options[entry.route], contents: contentsOf(paths(entry.source + entry.expression))]
            def owners = ['peaks', 'expression', 'cells'].collectEntries { role -> [role, entry[role].collect { use -> use.samples }] }
            [entry, meta + owners + [reads: entry.reads_of], genes, reads, peaks]
        }
        .branch { entry, _meta, _genes, _reads, _peaks ->
            reads: entry.route == 'elements'
            regions: entry.route == 'regions'
            matrix: entry.route == 'cell_matrix'
            promoters: entry.route == 'promoters'
        }
    ELEMENTS(
        ch_sets.reads.map { entry, meta, genes, reads, peaks ->
            [meta, genes, reads, peaks, paths(entry.peaks), paths(entry.include_list), paths(entry.expression), paths(entry.cells)]
        },
        ch_blocklist,
        ch_sizes,
        fileOf(ch_plan, 'qnorm_reference'),
    )
    REGIONS(
        ch_sets.regions.map { entry, meta, genes, _reads, _peaks -> [meta, genes, paths(entry.source), paths(entry.expression)] },
        ch_blocklist,
        ch_sizes,
    )
    CELL_MATRIX(
        ch_sets.matrix.map { entry, meta, genes, reads, _peaks -> [meta, genes, paths(entry.source), paths(entry.cells), reads, paths(entry.expression)] },
        ch_blocklist,
        ch_sizes,
    )
    PROMOTERS(
        ch_sets.promoters.map { entry, meta, genes, _reads, _peaks -> [meta, genes, paths(entry.expression)] },
        ch_genome,
        ch_blocklist,
        ch_sizes,
    )
    ch_elements = accepted(ELEMENTS.out.elements.mix(REGIONS.out.elements, CELL_MATRIX.out.elements, PROMOTERS.out.elements))

    // Per group of a multiome
    RNA(gather(ch_plan.flatMap { plan -> plan.rna.collect { entry -> [entry, plan] } }, 'genes', ch_genes).map { entry, plan, genes ->
        def made = entry.folders.collectMany { folder -> entry.fragments ? [folder + '.rna', folder + '.cells'] : [folder + '.rna'] }
        def meta = [id: entry.id, samples: entry.samples, folders: entry.folders, made: made, options: plan.options.rna]
        def matrices = [expression: entry.expression.collect { use -> use.samples }, contents: contentsOf(paths(entry.expression))]
        [meta + matrices, genes, paths(entry.expression), paths(entry.tables), paths(entry.fragments)]
    })
    ch_counts = accepted(RNA.out.counts)
    ch_by_cell = ch_counts
        .flatMap { meta, folder -> meta.made.collect { id -> folder.resolve(id) } }
        .mix(ch_groups.flatMap { meta, folder -> meta.folders.collect { id -> folder.resolve(id.replaceAll(/group$/, 'cells')) } })
        .map { folder -> [[id: folder.name], folder] }
    ch_multiome = ch_plan.flatMap { plan -> plan.correlations.collect { entry -> [entry + [by_cell: [entry.id + '.cells', entry.id + '.rna']], plan] } }
    CORRELATION(
        gather(gather(gather(ch_multiome, 'elements', ch_elements), 'by_cell', ch_by_cell), 'peak_calls', ch_peaks)
            .map { entry, plan, elements, by_cell, peaks ->
                [[id: entry.id, samples: entry.samples, options: plan.options.correlation], elements, by_cell[0], by_cell[1], peaks, paths(entry.peaks)]
            }
    )
    ch_correlations = accepted(CORRELATION.out.correlation)
    ch_finished = ch_elements.mix(ch_decoded, ch_groups, ch_called, ch_counts, ch_correlations)

    emit:
    ch_elements     // [meta, folder] for each element set
    ch_reads        // [meta, folder] for each file and each cell group
    ch_peaks        // [meta, folders] for each batch of samples
    ch_correlations // [meta, folder] for each group of a multiome
    ch_finished     // [meta, folder] of every task
}

def paths(uses) {
    return uses.collect { use -> use.path }
}
