"""Other parallel layouts under which a workload could run, the simplest first."""

import math
from itertools import product

from pytest_perfparity.core.files.table import is_count
from pytest_perfparity.training.flop_count import sizes_of
from pytest_perfparity.training.workload import Layout, Workload

_SIZES = range(2, 9)
# Two sizes of each dimension, because a wrong factor can cancel at one.
_SIZES_EACH = 2


def other_layouts(workload: Workload) -> list[Layout]:
    """Each dimension alone, each pair of them, all at once, and the workload's own layout."""
    sizes = sizes_of(workload.model)

    def known(key: str) -> int:
        """0, which every number divides, for a size that the model does not give."""
        return sizes.get(key) if is_count(sizes.get(key)) else 0

    heads, kv_heads, experts = (
        known("num_attention_heads"),
        known("num_key_value_heads"),
        known("num_experts"),
    )
    pattern = sizes.get("layers_block_type") or sizes.get("hybrid_override_pattern")
    layers = len(pattern) if isinstance(pattern, str | list) else known("num_hidden_layers")
    documents = math.gcd(*workload.documents())
    rows = math.gcd(*map(sum, workload.packs or [[workload.seq_len]]))
    replicas = workload.batch // workload.micro_batch

    # Where the layers do not divide, as DeepSeek-V3's 61, stages are uneven.
    stages = [n for n in _SIZES if layers % n == 0] or [n for n in _SIZES if n <= layers]
    chunks = [(pp, n) for pp in stages for n in _SIZES if layers % (pp * n) == 0]
    chunks = chunks or [(pp, n) for pp in stages for n in _SIZES if pp * n <= layers]
    contexts = [n for n in _SIZES if documents % (2 * n) == 0] or [
        n for n in _SIZES if rows % n == 0
    ]
    dimensions = [
        [{"tp": n} for n in _SIZES if heads % n == 0 and (kv_heads % n == 0 or n % kv_heads == 0)],
        [{"pp": n} for n in stages],
        [{"pp": pp, "vpp": vpp} for pp, vpp in chunks],
        [{"cp": n} for n in contexts],
        [{"dp": n} for n in _SIZES if replicas % n == 0],
        # Experts are spread over data-parallel or context-parallel ranks.
        [{"ep": n, "dp": n} for n in _SIZES if experts and experts % n == 0 and replicas % n == 0]
        or [{"ep": n, "cp": n} for n in contexts if experts and experts % n == 0],
    ]
    dimensions = [choices[:_SIZES_EACH] for choices in dimensions if choices]
    firsts = [choices[0] for choices in dimensions]
    layouts = {Layout(**choice) for choices in dimensions for choice in choices}
    layouts |= {Layout(**(one | other)) for one, other in product(firsts, firsts)}
    layouts |= {
        Layout(**{name: size for choice in firsts for name, size in choice.items()}),
        workload.layout,
    }
    layouts = {
        layout
        for layout in layouts
        if layout == workload.layout or layout.dp * layout.cp % layout.ep == 0
    }
    return sorted(
        layouts - {Layout()}, key=lambda layout: (len(layout.sizes()), layout.gpus, str(layout))
    )
