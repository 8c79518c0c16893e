"""The check that a job fits the memory of its GPUs."""

from pytest_perfparity.training.job import Job, Unknown
from pytest_perfparity.training.rules.findings import Findings


def check_memory(job: Job) -> Findings:
    job.need("model")
    job.need("gpu")
    yield from ()
    raise Unknown("the memory of a job is not estimated")
