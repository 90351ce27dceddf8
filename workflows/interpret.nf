include { TRACKS } from '../modules/tracks'
include { EXPORT_E2G } from '../modules/export_e2g'
include { EXPORT_TABLES } from '../modules/export_tables'
include { ANALYSE } from '../modules/analyse'
include { REPORT } from '../modules/report'
include { accepted ; allOf } from './channels'
include { contentsOf } from './locations'

// What is made from the finished results.
workflow INTERPRET {
    take:
    ch_plan
    ch_merged // [meta, folder], with the results in results/

    main:
    ch_results = ch_merged.map { _meta, folder -> folder.resolve('results') }.combine(ch_plan)

    TRACKS(ch_results.flatMap { results, plan -> plan.tracks ? [[[id: 'tracks'], results]] : [] })
    EXPORT_E2G(ch_results.flatMap { results, plan -> plan.e2g_export ? [[[id: 'e2g'], results]] : [] })
    EXPORT_TABLES(ch_results.flatMap { results, plan -> plan.table_export ? [[[id: 'tables'], results]] : [] })
    ANALYSE(ch_results.flatMap { results, plan ->
        plan.analyses.collect { name, files ->
            def paths = files.values().collect { use -> use.path }
            [[id: name, roles: files.keySet().toList(), contents: contentsOf(paths)], results, paths]
        }
    })
    ch_analyses = accepted(ANALYSE.out.analysis)
    REPORT(ch_results.combine(allOf(ch_analyses).map { analyses -> [analyses] }).flatMap { results, plan, analyses ->
        plan.report ? [[[id: 'report'], results, analyses]] : []
    })
    ch_added = ch_analyses.mix(accepted(TRACKS.out.tracks), accepted(EXPORT_E2G.out.files.mix(EXPORT_TABLES.out.files)), accepted(REPORT.out.report))

    // An analysis that fails does not hold up the others or the report, but in the end it fails the run.
    FAILED_ANALYSES(allOf(ch_added).flatMap { folders ->
        def failures = folders.collect { folder -> folder.resolve('failure.txt') }.findAll { path -> path.exists() }
        failures ? [failures] : []
    })

    emit:
    ch_added // [meta, folder], with further files for the results in results/
}

process FAILED_ANALYSES {
    label 'process_single'

    input:
    path failures, stageAs: 'failure?.txt'

    script:
    """
    cat failure*.txt >&2
    exit 2
    """

    stub:
    """
    exit 2
    """
}
