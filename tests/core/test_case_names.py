import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_perfparity.core.case_names import FieldRule, NameGrammar
from pytest_perfparity.core.errors import UserError

GRAMMAR = NameGrammar(
    "{model}_{task}_{gpus}gpu_{gpu}[_{variant}]_config",
    {
        "task": FieldRule(choices=("pretrain", "sft")),
        "gpus": FieldRule(integer=True),
        "gpu": FieldRule(choices=("b200", "gb200")),
        "variant": FieldRule(regex="^v[0-9]$"),
    },
)


def test_fields_are_parsed():
    fields = {"model": "llama3_8b", "task": "sft", "gpus": 8, "gpu": "gb200", "variant": None}
    assert GRAMMAR.parse("llama3_8b_sft_8gpu_gb200_config") == fields
    assert GRAMMAR.parse("llama3_8b_sft_8gpu_gb200_v2_config") == fields | {"variant": "v2"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("llama3_8b_pretrian_8gpu_b200_config", "task is 'pretrian'; did you mean 'pretrain'"),
        ("llama3_8b_sft_8gpu_GB200_config", "gpu is 'GB200'; did you mean 'gb200'"),
        ("llama3_8b_sft_manygpu_b200_config", "gpus is 'many' and must be a whole number"),
        ("llama3_8b_sft_8gpu_b200_fast_config", "variant is 'fast' and must match"),
        ("llama3_8b_stf_8gpu_b20_config", "task is 'stf'.*gpu is 'b20'"),
        ("llama3_8b_sft_8gpus_b200_config", "'gpus_' where .* has 'gpu_'"),
        ("llama3_config", "does not have the form"),
    ],
)
def test_the_wrong_part_is_named(name, message):
    with pytest.raises(UserError, match=message):
        GRAMMAR.parse(name)


@given(
    pattern=st.text("ab_{}[]", max_size=12) | st.just(GRAMMAR.pattern),
    name=st.text("ab_8\n", max_size=20) | st.text(),
)
def test_any_pattern_and_name_are_parsed_or_rejected_with_a_message(pattern, name):
    try:
        fields = NameGrammar(pattern, {}).parse(name)
    except UserError as error:
        assert str(error)
        return
    for value in fields.values():
        if value is not None:
            assert value in name
