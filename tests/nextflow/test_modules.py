"""Another pipeline can include the modules."""

import os

import yaml

from cislink.files.store import load_json
from cislink.version import __version__
from tests.support.nextflow import ROOT, STRICT, Nextflow

PIPELINE = """
include {{ GENES }} from '{root}/modules/genes'
include {{ REGIONS }} from '{root}/modules/regions'

workflow {{
    GENES([[id: 'mine'], file(params.annotation)], [], [], [])
    REGIONS(GENES.out.genes.map {{ meta, genes -> [meta, genes, file(params.regions), []] }}, [], [])
}}
"""
CONFIG = """
process {
    withName: REGIONS {
        ext.args = '--activity-columns type2'
        publishDir = [path: 'results', mode: 'copy']
    }
}
"""


def test_a_pipeline_of_two_modules(simulated, write, tmp_path):
    script = write("pipeline/main.nf", PIPELINE.format(root=ROOT))
    nextflow = Nextflow(tmp_path, STRICT, environment=os.environ | {"PATH": f"{os.environ['PATH']}:{ROOT / 'bin'}"})
    inputs = {
        "annotation": simulated / "genes.gtf",
        "regions": write("it's (1).bed", (simulated / "regions.bed").read_bytes()),
    }
    nextflow.run(script=script, config=CONFIG, **inputs).succeeded()
    assert list(load_json(nextflow.results / "mine.elements/samples.json")["samples"]) == ["type2"]
    assert yaml.safe_load((nextflow.results / "versions.yml").read_text()) == {
        "cislink-regions": {"cislink": __version__}
    }
