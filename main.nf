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

        prepared = PREPARE(given.settings())
        ch_plan = prepared.ch_plan.map { plan -> refuseInputs(outdir, plan) }
        sets = ELEMENT_SETS(ch_plan, prepared.ch_genes, prepared.ch_genome)
        ch_earlier = prepared.ch_finished.mix(sets.ch_finished)
        ch_merged = SCORE(ch_plan, prepared.ch_genome, sets.ch_elements, sets.ch_reads, sets.ch_peaks, sets.ch_correlations, ch_earlier)
        ch_added = INTERPRET(ch_plan, ch_merged)

        def admitted = [:]
        ch_merged.mix(ch_added).map { meta, folder -> admitted[meta.id] = admit(outdir, folder) }
        workflow.onComplete = {
            println(closingWords(outdir, moveIn(outdir, admitted)))
            // The cause of a failed analysis may pass, so -resume must try it again.
            admitted.values().findAll { task -> task.folder.resolve('failure.txt').exists() }.each { task -> task.folder.deleteDir() }
        }
    }
}
