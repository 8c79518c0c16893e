import pytest
from models import DEEPSEEK_V3, QWEN3_30B, workload

from pytest_perfparity.suites.flops.layout_variants import other_layouts


def test_generated_layouts_are_valid():
    for layout in other_layouts(workload(QWEN3_30B, batch=12, micro_batch=2)):
        assert (
            32 % layout.tp
            == 48 % (layout.pp * layout.vpp)
            == 4096 % (2 * layout.cp)
            == 12 % (2 * layout.dp)
            == 0
        )
        assert 128 % layout.ep == layout.dp * layout.cp % layout.ep == 0
        assert layout.vpp == 1 or layout.pp > 1


@pytest.mark.parametrize("model", [QWEN3_30B, DEEPSEEK_V3])
def test_every_dimension_is_tried_even_where_the_layers_do_not_divide(model):
    tried = {name for layout in other_layouts(workload(model, batch=8)) for name in layout.sizes()}
    assert tried == {"tp", "pp", "vpp", "cp", "dp", "ep"}
