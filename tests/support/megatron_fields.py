"""Runs the product's Megatron Core functions on a plain mapping of `TransformerConfig` fields."""

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.job_draft import JobDraft
from pytest_perfparity.frameworks.megatron_core.job import (
    read_architecture,
    read_parallelism,
    read_sizes,
)
from pytest_perfparity.frameworks.megatron_core.layout import check_layout
from pytest_perfparity.frameworks.megatron_core.options import check_options
from pytest_perfparity.training.rules.findings import Finding

TP = "tensor_model_parallel_size"
PP = "pipeline_model_parallel_size"
VPP = "virtual_pipeline_model_parallel_size"
CP = "context_parallel_size"
EP = "expert_model_parallel_size"
ETP = "expert_tensor_parallel_size"
LAYOUT = "pipeline_model_parallel_layout"
FIRST = "num_layers_in_first_pipeline_stage"
LAST = "num_layers_in_last_pipeline_stage"
EMBEDDING = "account_for_embedding_in_pipeline_split"
LOSS = "account_for_loss_in_pipeline_split"
PATTERN = "hybrid_layer_pattern"


def job_of(fields, gpus=8, precision=None, **architecture_options):
    model = Config(fields)
    job = JobDraft(models=None)
    job.set("gpus", gpus)
    job.set("batch", 8)
    job.set("precision", precision)
    job.read("seq_len", model, "seq_length")
    read_sizes(model, job)
    read_parallelism(model, job)
    read_architecture(model, job, **architecture_options)
    return job.finish()


def layout_findings(fields, gpus=8):
    return only_findings(check_layout(Config(fields), job_of(fields, gpus)))


def option_findings(fields, precision=None):
    return only_findings(check_options(Config(fields), job_of(fields, precision=precision)))


def only_findings(results):
    return [(result.path, result.message) for result in results if isinstance(result, Finding)]
