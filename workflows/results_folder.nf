// Nextflow publishes into .incoming in the results folder (conf/publish.config). At the end of the run those files take
// the place of all that pipeline_info/files.txt lists, and of nothing else. run.json goes first and arrives last.

include { filesBelow } from './locations'

def listed(outdir) {
    def list = outdir.resolve('pipeline_info/files.txt')
    return (list.exists() ? list.getText('UTF-8').readLines() : []).findAll { name -> name && !name.startsWith('/') && !('..' in name.tokenize('/')) }.toSet()
}

def refuseForeign(outdir, names) {
    def ours = listed(outdir)
    names.findAll { name -> !(name in ours) }.each { name ->
        def steps = name.tokenize('/')
        def folders = (0..<steps.size()).collect { depth -> outdir.resolve(steps.take(depth).join('/')) }
        def path = outdir.resolve(name)
        def foreign = path.exists() || path.isLink() ? path : folders.find { folder -> folder.isFile() }
        if (foreign) {
            error("${foreign}: cislink did not write this file, and will not replace it. Move it, or choose another --outdir.")
        }
    }
}

def refuseInputs(outdir, plan) {
    def ours = listed(outdir).collect { name -> outdir.resolve(name) }.findAll { path -> path.exists() }.collect { path -> path.toRealPath() }
    def parameters = workflow.commandLine.findAll(/-params-file[= ]('[^']*'|\S+)/) { _all, word -> file(word.replace("'", ''), glob: false) }
    def inputs = plan.paths.values() + parameters
    inputs.findAll { input -> ours && input.scheme == outdir.scheme }.each { input ->
        def real = input.toRealPath()
        // A folder of inputs, such as the current one, may have the results folder below it.
        if (!outdir.toRealPath().parent.startsWith(real) && ours.any { path -> path.startsWith(real) }) {
            error("${input}: this is an input, but the run would replace or remove it. Copy it elsewhere, or choose another --outdir.")
        }
    }
    return plan
}

// What a task's folder adds to the results: its files' sizes by name.
def admit(outdir, folder) {
    def results = folder.resolve('results')
    def sizes = filesBelow(results).collectEntries { path -> [results.relativize(path).toString(), path.size()] }
    refuseForeign(outdir, sizes.keySet())
    return [folder: folder, sizes: sizes]
}

// Returns the merge's folder if its results are now in place. Earlier results stay unless all of them have arrived.
def moveIn(outdir, admitted) {
    def incoming = outdir.resolve('.incoming')
    def arrived = admitted.findAll { _id, task ->
        task.sizes.every { name, size -> incoming.resolve("${task.folder.name}/results/${name}").exists() && incoming.resolve("${task.folder.name}/results/${name}").size() == size }
    }
    if (arrived.run && !workflow.stubRun) {
        def sources = arrived.collectEntries { _id, task -> task.sizes.collectEntries { name, _size -> [name, incoming.resolve("${task.folder.name}/results/${name}")] } }
        def earlier = listed(outdir)
        writeList(outdir, earlier + sources.keySet())
        earlier.toSorted { name -> name == 'pipeline_info/run.json' ? 0 : 1 }.each { name -> remove(outdir, outdir.resolve(name)) }
        sources.keySet().toSorted { name -> name == 'pipeline_info/run.json' ? 1 : 0 }.each { name ->
            outdir.resolve(name).parent.mkdirs()
            sources[name].moveTo(outdir.resolve(name))
        }
        writeList(outdir, sources.keySet())
    }
    incoming.deleteDir()
    return arrived.run?.folder
}

def writeList(outdir, names) {
    def list = outdir.resolve('.incoming/files.txt')
    list.setText(names.toSorted().collect { name -> name + '\n' }.join(), 'UTF-8')
    outdir.resolve('pipeline_info').mkdirs()
    list.moveTo(outdir.resolve('pipeline_info/files.txt'))
}

// With the folders that this leaves empty.
def remove(outdir, path) {
    if (path != outdir && (path.isDirectory() ? !path.list() : true)) {
        path.delete()
        remove(outdir, path.parent)
    }
}
