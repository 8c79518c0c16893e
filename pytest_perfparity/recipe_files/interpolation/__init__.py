"""OmegaConf 2.3's interpolation and merging, on nodes that know their lines.

`resolve` is strict, as `OmegaConf.to_container(config, resolve=True)` is: a broken interpolation
anywhere in the config is an error. A value that only the launch decides stays as it is written.
That is `???`, `${oc.env:NAME}`, an unknown resolver, and whatever depends on one of them.
"""

from pytest_perfparity.recipe_files.interpolation.evaluation import Resolvers
from pytest_perfparity.recipe_files.interpolation.expansion import (
    check_syntax,
    check_top_level_key,
    resolve,
)
from pytest_perfparity.recipe_files.interpolation.merging import merge_configs

__all__ = ["Resolvers", "check_syntax", "check_top_level_key", "merge_configs", "resolve"]
