"""Prints, as JSON, what torchtitan and the gate each say about seeded random layouts.

It is a program of its own, because importing torchtitan on a CPU installs stubs.
"""

import ast
import copy
import inspect
import json
import logging
import random
import sys
import textwrap
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from framework_rules import Judged

from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.frameworks.torchtitan.framework import Torchtitan
from pytest_perfparity.frameworks.torchtitan.machine import without_a_gpu
from pytest_perfparity.snapshot.capture import Capturer

RECIPES = {
    "llama3": "llama3_debugmodel",
    "qwen3": "qwen3_moe_debug",
    "deepseek_v3": "deepseek_v3_debugmodel",
    "muse_spark": "muse_spark_debugmodel_with_cp",
}
SCHEDULES = ("1F1B", "GPipe", "Interleaved1F1B", "LoopedBFS", "ZBVZeroBubble", "DualPipeV")


def change_at_random(config, generator):
    """Give the config a random layout, and return a number of GPUs that often fits it."""
    choose = generator.choice
    parallelism = config.parallelism
    if parallelism.context_parallel_degree > 1:
        parallelism.context_parallel_degree = choose([1, 2, 2, 2, 3, 4])
    parallelism.tensor_parallel_degree = choose([1, 1, 1, 2, 2, 3, 4, 16])
    parallelism.pipeline_parallel_degree = choose([1, 1, 1, 2, 2, 3, 4])
    parallelism.expert_parallel_degree = choose([1, 1, 2, 2, 3, 4, 8])
    parallelism.data_parallel_replicate_degree = choose([1, 1, 2, 3])
    shard = choose([1, 2, 4, 8])
    parallelism.data_parallel_shard_degree = choose([shard] * 9 + [-1] * 10 + [0])
    parallelism.enable_sequence_parallel = choose([True, False])
    parallelism.pipeline_parallel_schedule = choose(SCHEDULES)
    parallelism.pipeline_parallel_layers_per_stage = choose([None] * 5 + [1, 2, 4])
    parallelism.pipeline_parallel_first_stage_less_layers = choose([0, 1, 1, 2])
    parallelism.num_pp_microbatches = choose([1, 4, 5, 8, 8, 12])

    training = config.training
    training.num_tokens_per_microbatch_per_dp_rank = choose([2048, 2048, 6144, 2050])
    training.num_tokens_per_train_step = choose([-1, -1, 2**16, 9 * 2**20])
    training.disable_cuda_graphs = choose([True, True, True, False])

    gpus = shard * parallelism.data_parallel_replicate_degree * parallelism.context_parallel_degree
    gpus *= parallelism.tensor_parallel_degree * parallelism.pipeline_parallel_degree
    return choose([gpus] * 4 + [8])


def batch_check_of_the_trainer():
    """Return the statements of `Trainer.__init__` that check the batch. The rest needs GPUs."""
    source = inspect.getsource(import_module("torchtitan.trainer").Trainer.__init__)
    statements = ast.parse(textwrap.dedent(source)).body[0].body
    starts = [ast.unparse(statement).partition(" =")[0] for statement in statements]
    first = starts.index("self.num_pp_microbatches")
    last = starts.index("self.gradient_accumulation_steps")
    return compile(ast.Module(statements[first : last + 1], []), "trainer.py", "exec")


def start(config, gpus, batch_check):
    """Run torchtitan's start-up checks, and return the layers of each pipeline stage."""
    config.__post_init__()
    contexts = import_module("torchtitan.distributed.parallelism_context")
    topology = SimpleNamespace(world_size=gpus, real_pp_group_for_fake_spmd=None)
    context = contexts.ParallelismContext.from_config(config.parallelism, topology, dump_folder="")
    variables = {
        "self": SimpleNamespace(),
        "config": config,
        "parallelism_context": context,
        "dp_degree": context.dp_replicate * context.dp_shard,
    }
    exec(batch_check, variables)
    if context.pp == 1:
        return None
    return start_pipeline(config, context)


def start_pipeline(config, context):
    pipelines = import_module("torchtitan.distributed.pipeline_parallel")
    metadata = pipelines._get_pipeline_metadata(context, config.parallelism, config.model)
    modules = pipelines._generate_llm_fqn_per_model_part(*metadata)
    schedule = config.parallelism.pipeline_parallel_schedule
    indices = pipelines._get_pp_rank_to_stage_indices_mapping(0, context.pp, schedule, len(modules))

    stages = []
    for index in indices:
        sizes = {"num_stages": len(modules), "group_size": context.pp, "group_rank": 0}
        stages.append(mock.Mock(stage_index=index, **sizes))
    schedule_class = pipelines.get_schedule_class(schedule)
    is_single = issubclass(schedule_class, pipelines.PipelineScheduleSingle)
    schedule_class(stages[0] if is_single else stages, config.parallelism.num_pp_microbatches)
    return tuple(sum(name.startswith("layers.") for name in stage) for stage in modules)


def compare(count):
    capturer = Capturer(Path.cwd(), Secrets(), ignore=["**.sharding_config"])
    batch_check = batch_check_of_the_trainer()
    generator = random.Random(0)
    for module, name in RECIPES.items():
        recipe = getattr(import_module(f"torchtitan_recipes.tests.models.{module}"), name)()
        tree = capturer.capture(recipe).tree
        for _ in range(count // len(RECIPES)):
            config = copy.copy(recipe)
            config.parallelism = copy.copy(recipe.parallelism)
            config.training = copy.copy(recipe.training)
            gpus = change_at_random(config, generator)
            refusal = None
            stages = None
            try:
                stages = start(config, gpus, batch_check)
            except (ValueError, AssertionError, NotImplementedError) as error:
                refusal = repr(error)

            for section in ("parallelism", "training"):
                tree[section] = capturer.capture(getattr(config, section)).tree
            judged = Judged(Torchtitan, tree, gpus=gpus)
            yield {
                "layout": f"{name} on {gpus} GPUs: {asdict(config.parallelism)}",
                "refusal": refusal,
                "findings": judged.findings("layout_fits_gpus", "batch_divides", "options_agree"),
                "stages": stages,
                "our_stages": judged.job.stage_layers,
            }


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with without_a_gpu():
        print(json.dumps(list(compare(int(sys.argv[1])))))
