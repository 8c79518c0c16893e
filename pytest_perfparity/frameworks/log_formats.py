"""The formats of logs and result files that the product can read."""

from pytest_perfparity.frameworks.inferencex import log_format as inferencex
from pytest_perfparity.frameworks.maxtext import log_format as maxtext
from pytest_perfparity.frameworks.megatron_lm import golden_values
from pytest_perfparity.frameworks.megatron_lm import log_format as megatron
from pytest_perfparity.frameworks.nemo_rl import log_format as nemo_rl
from pytest_perfparity.frameworks.torchtitan import log_format as torchtitan
from pytest_perfparity.logs.formats import serving, trainer_state
from pytest_perfparity.logs.read import LogFormats

LOG_FORMATS = LogFormats(
    text=(megatron, torchtitan, maxtext),
    json=(golden_values, nemo_rl, trainer_state, serving, inferencex),
)
