"""The check of a job's batch."""

from pytest_perfparity.training.job import Job
from pytest_perfparity.training.rules.findings import Finding, Findings, Remark


def check_batch(job: Job) -> Findings:
    """The global batch must divide among the replicas, and each share into micro-batches."""
    if job.micro_batch is not None and job.micro_batch < 1:
        yield Finding(job.path_of("micro_batch"), f"a micro-batch of {job.micro_batch} has no rows")
        return
    batch = job.need("batch")
    dp = job.data_parallel_size()

    if job.micro_batch is None:
        yield Remark("checked only in part: the micro-batch is unknown", is_routine=True)
        divisor = dp
        sizes = f"DP = {dp}"
    else:
        divisor = job.micro_batch * dp
        sizes = f"micro-batch x DP = {job.micro_batch} x {dp}"
    if batch < 1 or batch % divisor != 0:
        yield Finding(job.path_of("batch"), f"{batch} is not divisible by {sizes}")
