"""The check that a job fits the memory of its GPUs."""

from pytest_perfparity.training.job import Job, Unknown
from pytest_perfparity.training.rules.findings import Findings


def check_memory(job: Job) -> Findings:
    raise Unknown("this version does not estimate a job's memory")
