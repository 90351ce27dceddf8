"""Where things are in a results folder. docs/output.md describes each file."""

FORMAT_VERSION = 3

RUN_RECORD = "pipeline_info/run.json"
FILE_LIST = "pipeline_info/files.txt"
ALL_LINKS = "links.parquet"
ALL_GENE_TF = "gene_tf.h5ad"
REPORT = "report.html"
MULTIQC = "multiqc"
SAMPLES = "samples"
ANALYSIS = "analysis"
ELEMENT_SETS = "data/elements"
WEIGHTS = "data/weights"
AFFINITIES = "data/affinities"
GIVEN_LINKS = "data/given_links"
CORRELATIONS = "data/correlations"
LEARNED_MODEL = "data/learned_model.json"

# Within an analysis's folder
ANALYSIS_RECORD = "analysis.json"
NOTES = "notes.txt"
FAILURE = "failed.txt"

# Within a sample's folder
GENES = "genes.tsv.gz"
GENE_TF = "gene_tf.parquet"
LINKS = "{model}.links.tsv.gz"
ALL_PAIRS = "{model}.all_pairs.tsv.gz"
