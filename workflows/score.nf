include { CONTACTS } from '../modules/contacts'
include { WEIGHTS } from '../modules/weights'
include { SEQUENCES } from '../modules/sequences'
include { AFFINITIES } from '../modules/affinities'
include { LINKS } from '../modules/links'
include { MATRICES } from '../modules/matrices'
include { EXPORT_ABC } from '../modules/export_abc'
include { EXPORT_STARE } from '../modules/export_stare'
include { MERGE } from '../modules/merge'
include { accepted ; allOf ; fileOf ; gather ; joinShards ; shardOf ; shards } from './channels'
include { contentsOf ; readJson } from './locations'

// From element sets to the results folder.
workflow SCORE {
    take:
    ch_plan
    ch_genome   // [FASTA, its index], if there are motifs
    ch_elements // [meta, folder] for each element set
    ch_reads    // [meta, folder], which ABC's files show
    ch_peaks    // [meta, folders], likewise
    ch_correlations // [meta, folder] for each group of a multiome
    ch_earlier  // [meta, folder] of every task so far, for the run record

    main:
    // Per contact map
    ch_planned_maps = ch_plan.flatMap { plan -> plan.maps.collect { map -> [map, plan] } }
    CONTACTS(ch_planned_maps.map { map, plan ->
        [[id: map.id, url: map.url, group: map.group, resolution: map.resolution, code: plan.code, contents: contentsOf(filesOfMap(map))], filesOfMap(map)]
    })
    ch_maps = accepted(CONTACTS.out.map)

    // Per chromosome: what does not depend on activity. A cohort is the samples that share elements and contacts.
    ch_cohorts = ch_plan.flatMap { plan -> plan.models ? plan.cohorts.collect { cohort -> [cohort, plan] } : [] }
    WEIGHTS(gather(gather(ch_cohorts, 'elements', ch_elements), 'map', ch_maps).flatMap { cohort, plan, elements, checked ->
        def map = plan.maps.find { other -> other.id == cohort.map }
        // From distance, a whole genome takes about as long as starting a task.
        def all = map || plan.shard_megabases ? shards(elements, plan.shard_megabases) : [[]]
        all.collect { chroms ->
            def contacts = map ? contactsFor(chroms, map, checked.first(), elements.first()) : [meta: [:], files: []]
            [shardOf(cohort.id, chroms, all) + contacts.meta + [options: plan.options.weights], elements, contacts.files, chroms]
        }
    })
    ch_weighed = accepted(WEIGHTS.out.weights)
    ch_weights = joinShards(ch_weighed)

    SEQUENCES(ch_elements.map { meta, elements -> [[id: meta.id], elements] }, ch_genome)
    ch_sequences = accepted(SEQUENCES.out.sequences)
    AFFINITIES(
        ch_sequences.combine(ch_plan).flatMap { meta, sequences, plan ->
            def all = shards([sequences], plan.shard_megabases)
            all.collect { chroms -> [shardOf(meta.id, chroms, all) + [options: plan.options.affinities, contents: contentsOf([plan.inputs.motifs])], sequences, chroms] }
        },
        fileOf(ch_plan, 'motifs'),
    )
    ch_affinities = accepted(AFFINITIES.out.affinities)

    // Per cell type, or batch of them
    ch_batches = scored(ch_plan, 'batches', ch_elements, ch_weights)
    LINKS(
        gather(ch_batches, 'correlations', ch_correlations).map { batch, plan, elements, weights, correlations ->
            def correlated = batch.correlations.collect { id -> [batch.samples[batch.folders.indexOf(id)]] }
            [metaOf(batch, plan.options.links) + [trained: plan.trained, correlated: correlated, no_link_tables: !plan.link_tables], elements, weights, correlations]
        },
        fileOf(ch_plan, 'learned_model'),
    )
    MATRICES(
        gather(ch_batches, 'elements', joinShards(ch_affinities)).map { batch, plan, elements, weights, affinities ->
            [metaOf(batch, plan.options.matrices) + [no_gene_tf: !plan.gene_tf, contents: contentsOf([plan.inputs.links].findAll())], elements, weights, affinities]
        },
        fileOf(ch_plan, 'links'),
    )
    ch_links = accepted(LINKS.out.links)
    ch_matrices = accepted(MATRICES.out.matrices)

    EXPORT_ABC(
        gather(gather(scored(ch_plan, 'abc_exports', ch_elements, ch_weights), 'reads', ch_reads), 'peak_calls', ch_peaks)
            .map { batch, plan, elements, weights, reads, peaks ->
                [metaOf(batch, plan.options.export_abc), elements, weights, reads, peaks, batch.peaks.collect { use -> use.path }]
            },
        fileOf(ch_plan, 'chrom_sizes'),
        fileOf(ch_plan, 'qnorm_reference'),
    )
    EXPORT_STARE(
        gather(scored(ch_plan, 'stare_exports', ch_elements, ch_weights), 'matrices', ch_matrices)
            .map { batch, plan, elements, weights, matrices -> [metaOf(batch, plan.options.export_stare), elements, weights, matrices] }
    )
    ch_parts = ch_links.mix(ch_matrices, accepted(EXPORT_ABC.out.files), accepted(EXPORT_STARE.out.files))

    // Once
    ch_notes = allOf(ch_earlier.mix(ch_maps, ch_weighed, ch_sequences, ch_affinities, ch_parts))
        .map { folders -> folders.collect { folder -> folder.resolve('notes.json') } }
    MERGE(
        ch_plan.map { plan -> [[id: 'run'], plan.folder] },
        allOf(ch_elements),
        allOf(ch_weighed),
        allOf(ch_sequences),
        allOf(ch_affinities),
        allOf(ch_parts),
        ch_notes,
    )
    ch_merged = accepted(MERGE.out.merged)

    emit:
    ch_merged // [meta, folder], with the results in results/
}

// [batch of samples, plan, its element set, its weights]
def scored(ch_plan, list, ch_elements, ch_weights) {
    def ch_batches = ch_plan.flatMap { plan -> plan[list].collect { batch -> [batch, plan] } }
    return gather(gather(ch_batches, 'elements', ch_elements), 'weights', ch_weights)
}

def metaOf(batch, options) {
    return [id: batch.id, samples: batch.samples, folders: batch.folders, options: options]
}

// The map, and those of its companions that lie beside it.
def filesOfMap(map) {
    return map.url ? [] : [map.path] + map.companions.collect { name -> map.path.resolveSibling(name) }.findAll { path -> path.exists() }
}

// What a task needs of a map. Of a folder, that is only the files of its own chromosomes.
def contactsFor(chroms, map, checked, elements) {
    def found = readJson(checked.resolve('map.json'))
    def meta = [url: map.url, group: map.group, resolution: found.resolution, checked: checked.toString()]
    if (!found.parts) {
        return [meta: meta, files: filesOfMap(map)]
    }
    def parts = elements.resolve('chromosomes.csv').splitCsv(quote: '"').collectEntries { name, alias, _length -> [name, found.parts[alias] ?: []] }
    // A task whose chromosomes the map lacks still opens it, to record that.
    def names = chroms.collectMany { chrom -> parts[chrom] }.toUnique() ?: (parts.values() + found.parts.values()).find { listed -> listed }
    def folder = found.is_split ? checked.resolve('split') : map.path
    return [meta: meta + [parts: true], files: names.collect { name -> folder.resolve(name) }]
}
