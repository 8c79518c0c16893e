"""How MaxText divides the layers and the batch over a pipeline."""

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.maxtext.model import size_of
from pytest_perfparity.training.job import Unknown

#: MaxText derives a value that is set to this.
_DERIVE = -1


def pipelined_layers(config: Config) -> int:
    """The other layers, such as DeepSeek's dense ones, run outside the pipeline."""
    layers: int = config.integer("pipeline_parallel_layers", _DERIVE)
    if layers != _DERIVE:
        return layers
    layers = size_of(config, "base_num_decoder_layers")
    if config.get("decoder_block") == "deepseek":
        layers -= config.integer("first_num_dense_layers", 0)
    return layers


def layers_per_stage(config: Config) -> int:
    if config.get("num_layers_per_pipeline_stage") is None:
        return 1
    return size_of(config, "num_layers_per_pipeline_stage")


def stated_repeats(config: Config) -> int | None:
    repeats: int = config.integer("num_pipeline_repeats", _DERIVE)
    return None if repeats == _DERIVE else repeats


def repeats_of(config: Config, stages: int) -> int:
    """Return how often the layers go round the stages, which is VPP."""
    if stages <= 1:
        return 1
    repeats = stated_repeats(config)
    if repeats is not None:
        return repeats
    repeats, left_over = divmod(pipelined_layers(config), stages * layers_per_stage(config))
    if left_over:
        raise Unknown("the layers do not divide among the pipeline's stages")
    return repeats


def fewest_microbatches(config: Config, stages: int) -> int:
    if config.flag("pipeline_delay_activation_forwarding"):
        return 2 * stages
    return stages


def microbatches_of(config: Config, stages: int) -> int:
    """Return the number of micro-batches in one forward pass."""
    if stages <= 1:
        return 1
    microbatches: int = config.integer("num_pipeline_microbatches", _DERIVE)
    if microbatches == _DERIVE:
        return fewest_microbatches(config, stages)
    return microbatches
