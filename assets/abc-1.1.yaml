# The settings in which cislink's defaults differ from those of the ABC pipeline, set back to ABC's.
# Use this file to reproduce published ABC maps.
mend_low_coverage: false
doubled_chromosomes: chrX,chrY
all_records: true
normalisation: rank
macs_genome_size: 2700000000
require_signal: false
shrink_contacts: false
models: abc,gabc
