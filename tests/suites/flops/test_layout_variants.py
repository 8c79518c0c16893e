import pytest
from models import DEEPSEEK_V3, QWEN3_30B, workload

from pytest_perfparity.suites.flops.layout_variants import other_layouts


def test_generated_layouts_are_valid():
    batch = 12
    micro_batch = 2
    seq_len = 4096
    layouts = other_layouts(
        workload(QWEN3_30B, batch=batch, micro_batch=micro_batch, seq_len=seq_len)
    )
    assert layouts
    for layout in layouts:
        assert QWEN3_30B["num_attention_heads"] % layout.tp == 0
        assert QWEN3_30B["num_hidden_layers"] % (layout.pp * layout.vpp) == 0
        assert seq_len % (2 * layout.cp) == 0
        assert batch % (micro_batch * layout.dp) == 0
        assert QWEN3_30B["num_experts"] % layout.ep == 0
        assert (layout.dp * layout.cp) % layout.ep == 0
        if layout.vpp > 1:
            assert layout.pp > 1


@pytest.mark.parametrize("model", [QWEN3_30B, DEEPSEEK_V3])
def test_every_dimension_is_tried_even_where_the_layers_do_not_divide(model):
    tried = set()
    for layout in other_layouts(workload(model, batch=8)):
        tried.update(layout.sizes())
    assert tried == {"tp", "pp", "vpp", "cp", "dp", "ep"}
