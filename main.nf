#!/usr/bin/env nextflow

include { PREPARE } from './workflows/prepare'
include { ELEMENT_SETS } from './workflows/element_sets'
include { SCORE } from './workflows/score'
include { INTERPRET } from './workflows/interpret'
include { admit ; moveIn ; refuseForeign ; refuseInputs } from './workflows/results_folder'
include { closingWords } from './workflows/closing_words'

workflow {
    def given = new Parameters(params, workflow.commandLine, projectDir)
    if (given.isOn('help') || given.isOn('version')) {
        println(given.isOn('help') ? given.help() : "cislink ${workflow.manifest.version}")
    }
    else if (given.problem(args)) {
        error(given.problem(args))
    }
    else {
        def outdir = file(given.value('outdir'), glob: false)
        refuseForeign(outdir, ['pipeline_info/run.json', 'links.parquet', 'report.html'])
        outdir.resolve('.incoming').deleteDir()

        PREPARE(given.settings())
        ch_plan = PREPARE.out.plan.map { plan -> refuseInputs(outdir, plan) }
        ELEMENT_SETS(ch_plan, PREPARE.out.genes, PREPARE.out.genome)
        ch_earlier = PREPARE.out.all.mix(ELEMENT_SETS.out.all)
        SCORE(ch_plan, PREPARE.out.genome, ELEMENT_SETS.out.elements, ELEMENT_SETS.out.reads, ELEMENT_SETS.out.peaks, ELEMENT_SETS.out.correlations, ch_earlier)
        INTERPRET(ch_plan, SCORE.out.merged)

        def admitted = [:]
        SCORE.out.merged.mix(INTERPRET.out.added).map { meta, folder -> admitted[meta.id] = admit(outdir, folder) }
        workflow.onComplete = {
            println(closingWords(outdir, moveIn(outdir, admitted)))
            // The cause of a failed analysis may pass, so -resume must try it again.
            admitted.values().findAll { task -> task.folder.resolve('failure.txt').exists() }.each { task -> task.folder.deleteDir() }
        }
    }
}
