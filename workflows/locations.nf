// Finding the files that the parameters and the sample sheet name.

// `entry` has a `location`, perhaps `fallbacks`, and what to say if it is `missing`.
def locate(entry, simulated) {
    def candidates = [entry.location] + (entry.fallbacks ?: [])
    def found = candidates
        .collect { place -> place.startsWith('simulated:/') ? simulated.first().resolve(place - 'simulated:/') : file(place, glob: false) }
        .find { path -> path.exists() }
    if (found == null) {
        error(entry.missing)
    }
    if (found.toString().find(/[$*?\[\]{}\n]/) && !entry.location.contains('://')) {
        error("${entry.location}: Nextflow cannot stage a path with any of \$ * ? [ ] { }. Rename it, or link to it.")
    }
    return found.name ==~ /.*\.mtx(\.gz)?/ && found.isFile() ? withLists(found) : found
}

// A Matrix Market file is read with the lists beside it, so tasks get them together, in a folder of the file's name.
def withLists(matrix) {
    def lists = /(?i)(|.*[-_.])(barcodes?|cell_names|colnames|obs|features|genes|peaks|regions|rownames|var)\.(tsv|txt|csv|bed)(\.gz)?/
    def files = [matrix] + matrix.parent.listFiles().findAll { path -> path.name ==~ lists }.toSorted()
    def folder = workflow.workDir.resolve("inputs/${files.collect { path -> "${path} ${path.size()} ${path.lastModified()}" }.join().md5()}/${matrix.name}")
    folder.mkdirs()
    files.findAll { path -> !folder.resolve(path.name).exists() || folder.resolve(path.name).size() != path.size() }.each { path -> path.copyTo(folder.resolve(path.name)) }
    return folder
}

// Every map in `value` that has a `location` gets the `path` that it stands for.
def withPaths(value, paths) {
    if (value instanceof List) {
        return value.collect { item -> withPaths(item, paths) }
    }
    if (value instanceof Map) {
        def inner = value.collectEntries { key, item -> [key, withPaths(item, paths)] }
        return value.location instanceof String ? inner + [path: paths[value.location] ?: []] : inner
    }
    return value
}

def filesBelow(folder) {
    return folder.isDirectory() ? folder.listFiles().toList().toSorted().collectMany { path -> path.isDirectory() ? filesBelow(path) : [path] } : []
}

// Nextflow knows a folder by its own date alone, so without this in a task's meta it would miss a changed file inside.
def contentsOf(paths) {
    return paths.collectMany { path -> filesBelow(path) }.collect { path -> "${path.name} ${path.size()} ${path.lastModified()}" }.join().md5()
}

def readJson(path) {
    return new groovy.json.JsonSlurperClassic().parseText(path.getText('UTF-8'))
}
