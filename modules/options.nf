// Command lines for the modules. Values are quoted, so names and paths stay text whatever they hold.

// `--name='value'` for a value, for each of a list, or for none.
def option(name, values) {
    def listed = values instanceof Collection ? values : [values]
    return listed.findAll { value -> value != null }.collect { value -> "${name}='${value.toString().replace("'", "'\\''")}'" }.join(' ')
}

// `--name='SAMPLE=FILE'`, where `owners[i]` lists the samples of `files[i]`. A file without any serves all samples.
def sampleOption(name, files, owners) {
    def listed = files instanceof Collection ? files : [files]
    def pairs = listed.withIndex().collectMany { file, at -> owners?.getAt(at)?.collect { sample -> "${sample}=${file}" } ?: [file] }
    return option(name, pairs)
}

// What every stage takes: its settings as options, the site's own, and where to write.
def common(meta, args, out) {
    return "${meta.options ?: ''} ${args ?: ''} --versions versions.yml ${option('--out', out)}"
}

// The outputs of a stage, for -stub-run. Its folder always has notes.json.
def stubOf(out, commands = 'true') {
    return "mkdir '${out}'; (cd '${out}'; echo '{}' >notes.json; ${commands}); echo 'cislink: stub' >versions.yml"
}
