"""Gives a builder's command line the shape of a `model_config.yaml`."""

from collections.abc import Iterator
from typing import Any

from pytest_perfparity.core.config_paths import format_path
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.frameworks.megatron_lm import arguments
from pytest_perfparity.recipe_files.command_line import parse_command_line
from pytest_perfparity.recipe_files.flags import Named
from pytest_perfparity.training.rules.findings import Finding


def launch_command_line(command: Any) -> tuple[dict[str, Any], list[Finding]]:
    """Return the recipe, and a finding for each flag or variable that a later one overrides."""
    if not isinstance(command, str | list | tuple):
        raise UserError(
            f"the builder returned a {type(command).__name__}; "
            "for megatron-lm, return the command line as a string or a list"
        )
    line = parse_command_line(command)
    if not line.flags.values and not line.positionals:
        raise UserError("the command line gives its script no flag; return the whole command")

    optional_parts = {
        arguments.ENV_VARS: line.variables.values,
        arguments.LAUNCHER: line.prefix,
        arguments.LAUNCHER_ARGS: line.launcher_flags.values,
        arguments.SCRIPT: line.script,
        arguments.SCRIPT_ARGS: line.positionals,
        arguments.AFTER_SCRIPT: line.suffix,
    }
    config = {key: part for key, part in optional_parts.items() if part}
    config[arguments.MODEL_ARGS] = line.flags.values

    repeats = [
        *_repeats(arguments.ENV_VARS, line.variables),
        *_repeats(arguments.LAUNCHER_ARGS, line.launcher_flags),
        *_repeats(arguments.MODEL_ARGS, line.flags),
    ]
    return config, repeats


def _repeats(section: str, named: Named) -> Iterator[Finding]:
    for repeat in named.repeats:
        earlier = arguments.as_words(repeat.earlier)
        later = arguments.as_words(repeat.later)
        message = f"{earlier} has no effect, because the command line sets it again, to {later}"
        yield Finding(format_path((section, repeat.name)), message)
