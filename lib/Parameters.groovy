import groovy.json.JsonSlurper

/** The pipeline's parameters and its help. The Python package checks the settings, so that both engines accept the same. */
class Parameters {
    private static final Map COUNT = [pattern: /[1-9]\d{0,5}/, wanted: 'a whole number above 0']
    private static final Map FORMS = [
        threads: COUNT,
        max_cpus: COUNT,
        max_memory: [pattern: /(?i)[1-9]\d*(\.\d+)?\.?\s*[MGT]B/, wanted: 'an amount such as 16.GB'],
        max_time: [pattern: /[1-9]\d*\.?\s*(m|min|h|d)/, wanted: 'a time such as 12.h'],
    ]

    private final Map schema
    private final Map given
    private final List<List<String>> typed
    private final boolean misreadOutdir

    Parameters(Map params, String commandLine, projectDir) {
        schema = new JsonSlurper().parseText(projectDir.resolve('nextflow_schema.json').text)['$defs']
        def unquoted = commandLine.replaceAll(/'[^']*'/, 'quoted')
        typed = unquoted.findAll(/ --([\w-]+)(?:[= ](?!--)(\S+))?/) { all, name, word -> [snakeCase(name), word] }
        // Nextflow turns --top-peaks into topPeaks, which then wins over the default of top_peaks.
        given = params.toSorted { entry -> entry.key == snakeCase(entry.key) ? 0 : 1 }
            .collectEntries { name, value -> [snakeCase(name), asTyped(snakeCase(name), value)] }
        misreadOutdir = given.outdir != params.outdir?.toString()
    }

    /** What is wrong with the parameters that Nextflow itself reads, if anything. `words` are those of no option. */
    String problem(List words) {
        def stray = words - 'true' // Nextflow adds this word after -stub-run.
        if (stray) {
            return "'${stray[0]}' belongs to no option. Join a list with commas, and quote a value that has spaces."
        }
        def repeated = typed.countBy { it[0] }.find { name, count -> count > 1 }
        if (repeated) {
            return "--${repeated.key} is given ${repeated.value} times. Give it once, and join a list with commas."
        }
        if (!given.outdir || isOn('outdir')) {
            return 'give the results folder, with --outdir.'
        }
        if (misreadOutdir) {
            return "Nextflow reads --outdir ${given.outdir} as a number. Write ./${given.outdir} instead."
        }
        if (given.image?.endsWith('.sif') && !given.image.contains('://') && !new File(given.image).exists()) {
            return "${given.image}: there is no such image. Name yours with --image, or build it with `make sif`."
        }
        def wrong = FORMS.find { name, form -> given[name] != null && !(given[name] ==~ form.pattern) }
        wrong ? "--${wrong.key} is '${given[wrong.key]}', but it should be ${wrong.value.wanted}." : null
    }

    def value(String name) { given[name] }

    /** From release 26.04 on, `--flag false` arrives as text. */
    boolean isOn(String name) { given[name].toString().equalsIgnoreCase('true') }

    /** What decides the tasks. The output folder and the thread count do not, so changing them reruns nothing. */
    Map settings() {
        def ours = schema.nextflow['properties'].keySet() + ['outdir', 'threads', 'reports_prefix']
        // Sites' nf-core profiles set parameters of their own.
        new TreeMap(given.findAll { name, value -> value != null && !(name in ours) && !(name ==~ /config_profile_.*|igenomes_.*/) })
    }

    String help() {
        def lines = ['Example: nextflow run . -profile docker --input samples.csv --genome hg38 --outdir results']
        schema.values().each { group ->
            lines << '' << group.title
            group['properties'].each { name, entry ->
                def usual = entry.containsKey('default') ? " [${entry['default']}]" : ''
                lines << "  --${name.padRight(22)} ${entry.description}${usual}"
            }
        }
        lines.join('\n')
    }

    private static String snakeCase(String name) { name.replaceAll(/(?<=[a-z])(?=[A-Z])|-/, '_').toLowerCase() }

    /** Before 26.04 Nextflow reads `007` as 7 and `1.10` as 1.1, so a number's text is taken from the command line. */
    private asTyped(String name, value) {
        if (value instanceof List) {
            return value.collect { item -> item.toString() }
        }
        def word = value instanceof Number ? typed.find { it[0] == name }?.getAt(1) : null
        word ?: value?.toString()
    }
}
