// How the workflows pass work around. Every process emits [meta, folder].

// A process's output. A stage that meets bad input leaves its message in its folder (see conf/base.config), so that
// the run ends with that message instead of Nextflow's page about a failed task.
def accepted(ch_output) {
    return ch_output.map { meta, folder ->
        if (folder.resolve('refusal.txt').exists()) {
            def message = folder.resolve('refusal.txt').getText('UTF-8')
            // The cause may lie outside the task's inputs, so -resume must try it again.
            folder.deleteDir()
            error(message)
        }
        [meta, folder]
    }
}

// Adds to each [entry, ...] the folders whose ids `entry[field]` lists, as soon as they are all there.
def gather(ch_entries, field, ch_folders) {
    def ch_wanted = ch_entries.map { row -> [row[0].id, [row[0][field]].flatten().findAll()] }
    def ch_found = ch_wanted
        .flatMap { id, wanted -> wanted.withIndex().collect { other, place -> [other, groupKey(id, wanted.size()), place] } }
        .combine(ch_folders.map { meta, folders -> [meta.id, folders] }, by: 0)
        .map { _other, key, place, folders -> [key, [place: place, folders: folders]] }
        .groupTuple()
        .map { key, found -> [key.getGroupTarget(), found.toSorted { one -> one.place }.collectMany { one -> one.folders instanceof List ? one.folders : [one.folders] }] }
    return ch_entries
        .map { row -> [row[0].id, row] }
        .join(ch_found.mix(ch_wanted.filter { _id, wanted -> !wanted }))
        .map { _id, row, folders -> row + [folders] }
}

// The chromosomes that these folders list, by task: one each, with small contigs packed; or packs of `megabases`.
def shards(folders, megabases) {
    def rows = folders.collectMany { folder -> folder.resolve('chromosomes.csv').splitCsv(quote: '"') }
    // Groovy's unique() compares every pair, which takes minutes for a draft assembly.
    def chroms = rows.groupBy { row -> row[1] }.collect { _alias, same -> [name: same[0][0], length: same[0][2].toLong()] }
    def total = chroms.sum { chrom -> chrom.length }
    def packs = []
    chroms.each { chrom ->
        def last = packs ? packs.last() : null
        def fits = last && (megabases ? last.length + chrom.length <= megabases * 1e6 : last.small && chrom.length < total / 100 && last.length < total / 24)
        if (!fits) {
            packs << [names: [], length: 0, small: chrom.length < total / 100]
        }
        packs.last().names << chrom.name
        packs.last().length = packs.last().length + chrom.length
    }
    return packs.collect { pack -> pack.names } ?: [[]]
}

// The meta of one shard of `parent`, which `joinShards` undoes.
def shardOf(parent, chroms, all) {
    def label = (chroms.size() > 1 ? "${chroms.first()}_to_${chroms.last()}" : chroms.join() ?: 'all').toString()
    def plain = label ==~ /[\w.-]{1,80}/ ? label : "part${all.indexOf(chroms) + 1}"
    return [id: "${parent}-${plain}".toString(), parent: parent, shards: all.size()]
}

// [[id: parent], the folders of all its shards]
def joinShards(ch_shards) {
    return ch_shards
        .map { meta, folder -> [groupKey(meta.parent, meta.shards), folder] }
        .groupTuple()
        .map { key, folders -> [[id: key.getGroupTarget()], folders.toSorted { folder -> folder.name }] }
}

// The file that a setting names, as a process's input; [] stands for none.
def fileOf(ch_plan, setting) {
    return ch_plan.map { plan -> plan.inputs[setting] ?: [] }
}

// All folders of a channel as one sorted list.
def allOf(ch_folders) {
    return ch_folders.map { _meta, folder -> folder }.toSortedList { one, other -> one.name <=> other.name }
}
