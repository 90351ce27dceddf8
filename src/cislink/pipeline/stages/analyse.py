"""One of the optional analyses, on the finished results."""

from cislink.commands.steps import run_analysis
from cislink.pipeline.stages.finished import finished_results
from cislink.pipeline.task import Job
from cislink.results.layout import ANALYSIS


def run(job: Job) -> None:
    name = job.args["analysis"]
    with finished_results(job) as results:
        run_analysis(name, results, job.published / ANALYSIS / name, job.files)
