include { SIMULATE } from '../modules/simulate'
include { REQUEST } from '../modules/request'
include { REFERENCE } from '../modules/reference'
include { GENES } from '../modules/genes'
include { FASTA_INDEX } from '../modules/fasta_index'
include { CHECK } from '../modules/check'
include { accepted ; allOf ; fileOf } from './channels'
include { contentsOf ; locate ; readJson ; withPaths } from './locations'

// From the parameters to the plan: the samples, and which of them share elements and contacts.
workflow PREPARE {
    take:
    settings // the parameters that the Python package checks

    main:
    parameters = parameterFile(settings)
    simulates = settings.values().any { value -> value.toString().startsWith('simulated:/') }
    ch_simulated = allOf(accepted(SIMULATE(channel.fromList(simulates ? [[id: 'simulated']] : [])).data))

    REQUEST(ch_simulated.map { simulated ->
        def sheet = settings.input ? locate([location: settings.input, missing: "${settings.input}: there is no such file. Check --input."], simulated) : []
        [[id: 'run', version: workflow.manifest.version], parameters, sheet]
    })
    ch_asked = accepted(REQUEST.out.request).map { _meta, folder -> readJson(folder.resolve('request.json')) }
    ch_own = ch_asked.combine(ch_simulated.map { simulated -> [simulated] }).map { request, simulated ->
        request + [paths: request.locations.collectEntries { entry -> [entry.location, locate(entry, simulated)] }]
    }

    REFERENCE(ch_own.flatMap { request ->
        def folder = settings.reference_dir ? locate([location: settings.reference_dir, missing: "${settings.reference_dir}: there is no such folder. Check --reference_dir."], []) : []
        request.reference ? [[[id: request.genome, genome: request.genome, files: request.reference.values().toList(), code: request.code], folder]] : []
    })
    ch_request = ch_own
        .combine(allOf(accepted(REFERENCE.out.reference)).map { fetched -> [fetched] })
        .map { request, fetched ->
            def paths = request.paths + request.reference.collectEntries { location, name -> [location, fetched.first().resolve(name)] }
            withPaths(request, paths) + [paths: paths, inputs: request.inputs.collectEntries { setting, location -> [setting, paths[location]] }]
        }
        .first()

    GENES(
        ch_request.flatMap { request ->
            request.annotations.collect { annotation -> [[id: annotation.id, options: request.options.genes, code: request.code], annotation.path] }
        },
        fileOf(ch_request, 'chrom_sizes'),
        fileOf(ch_request, 'gene_list'),
        fileOf(ch_request, 'ubiquitous_genes'),
    )
    ch_genes = accepted(GENES.out.genes)

    CHECK(ch_request.combine(allOf(ch_genes).map { genes -> [genes] }).map { request, genes ->
        def files = request.checked.collect { location -> request.paths[location] }
        [[id: 'run', locations: request.checked, contents: contentsOf(files)], parameters, files, workflow.stubRun ? [] : genes]
    })
    ch_plan = accepted(CHECK.out.plan)
        .combine(ch_request)
        .map { _meta, folder, request -> request + withPaths(readJson(folder.resolve('plan.json')), request.paths) + [folder: folder] }
        .first()

    FASTA_INDEX(ch_plan.flatMap { plan -> plan.inputs.motifs ? [[[id: 'genome', code: plan.code], plan.inputs.fasta]] : [] })
    ch_index = accepted(FASTA_INDEX.out.index)
    ch_genome = ch_index.combine(ch_plan).map { _meta, index, plan -> [plan.inputs.fasta, index] }.first()

    ch_finished = ch_genes.mix(ch_index)

    emit:
    ch_plan     // the request and the plan as one map; see pipeline/plan.py
    ch_genes    // [meta, folder] for each annotation
    ch_genome   // [FASTA, its index], if there are motifs
    ch_finished // [meta, folder] of the tasks that the run record must know
}

// Named after its content, so that -resume sees the same file for the same settings.
def parameterFile(settings) {
    def text = groovy.json.JsonOutput.toJson(settings)
    def path = workflow.workDir.resolve("parameters/${text.md5()}/parameters.json")
    if (!path.exists() || path.text != text) {
        path.parent.mkdirs()
        path.text = text
    }
    return path
}
