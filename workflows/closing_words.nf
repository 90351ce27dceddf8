// What a run says last. `merged` is the merge's folder, if its results were published.
def closingWords(outdir, merged) {
    if (workflow.errorMessage?.contains("No module named 'cislink'") || workflow.errorMessage?.contains("No module named 'typer'")) {
        return 'Error: the tasks cannot find the cislink package. Choose a -profile such as docker or conda, or install it.'
    }
    if (workflow.containerEngine in ['docker', 'podman'] && workflow.exitStatus == 125) {
        return "Error: the image ${params.image} cannot be started. Name a published one with --image, or build it with `make image`."
    }
    if (!workflow.success && workflow.workDir.scheme == 'file' && workflow.workDir.toFile().usableSpace < 1024 * 1024) {
        // The task had no room to say so itself.
        return "Error: ${workflow.workDir}: the disk is full. Free some space and run again with -resume."
    }
    if (workflow.success && !merged && !workflow.stubRun && !workflow.preview) {
        return "Error: the results did not arrive in ${outdir}. Leave the publishDir of MERGE as it is, and run again with -resume."
    }
    def summary = merged ? "${merged.resolve('summary.txt').getText('UTF-8')}The results are in ${outdir}\n" : ''
    return (summary + (workflow.errorMessage?.find(/(?ms)^Error: .*/) ?: '')).trim()
}
