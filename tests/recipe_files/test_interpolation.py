"""Interpolation and merging, by example and against OmegaConf itself."""

import operator
import random
import warnings

import pytest
from omegaconf import OmegaConf

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.recipe_files.interpolation import check_syntax, merge_configs, resolve
from pytest_perfparity.recipe_files.nodes import Node, Origin
from pytest_perfparity.recipe_files.yaml_nodes import read_yaml

RESOLVERS = {"mul": operator.mul, "listed": lambda *arguments: list(arguments)}
REFUSED = "refused"


def read(*lines, file="a.yaml"):
    return read_yaml("\n".join(lines), file).root


def resolved(*lines):
    return resolve(read(*lines), RESOLVERS)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("${model.layers}", 4),
        ("${.name}", "tiny"),
        ("${model[sizes][1]}", 16),
        ("${model.sizes.0}", 8),
        ("${model}", {"layers": 4, "sizes": [8, 16], "depth": 4}),
        ("${model.${which}}", 4),
        ("out/${name}-${model.layers}", "out/tiny-4"),
        (r"\${name}", "${name}"),
        (r"C:\\${name}", r"C:\tiny"),
        ("${mul:${model.layers}, ${mul:2,0.5}}", 4.0),
        ("${listed:'a, b',[1,{k:null}],x y}", ["a, b", [1, {"k": None}], "x y"]),
        ("${oc.select:model.heads,32}", 32),
        ("${oc.select:name,${oc.env:NAME}}", "tiny"),
        ("${oc.decode:'1e-3'}", 0.001),
        ("${oc.dict.keys:model}", ["layers", "sizes", "depth"]),
        ("${oc.dict.values:.model}", [4, [8, 16], 4]),
    ],
)
def test_an_interpolation_is_replaced_by_its_value(written, expected):
    config = resolved(
        "model: {layers: 4, sizes: [8, 16], depth: '${.layers}'}",
        "name: tiny",
        "which: depth",
        f"value: {written}",
    )
    assert repr(config.get("value").plain()) == repr(expected)


@pytest.mark.parametrize(
    "written",
    [
        "???",
        "${oc.env:HOME}",
        "${oc.env:NOT_SET,1}",
        "${now:%Y-%m-%d}",
        "${required}",
        "${home}/data",
        "${home.below}",
        "${mul:2,${required}}",
        "${listed:${section}}",
        "${oc.select:required,1}",
        "${oc.decode:${home}}",
    ],
)
def test_what_only_the_launch_decides_stays_as_written(written):
    config = resolved(
        "home: ${oc.env:HOME}", "required: ???", "section: {a: '${home}'}", f"value: {written}"
    )
    assert config.get("value").value == written


def test_a_reference_has_the_line_that_it_leads_to_and_a_computed_value_its_own():
    config = resolved("a: ${b}", "b: ${c.d}", "c:", "  d: 2", "e: ${mul:${a},2}", "f: ${e}")
    assert config.get("a").origin == Origin("a.yaml", 4)
    assert config.get("e").origin == Origin("a.yaml", 5)
    assert config.get("f").origin == Origin("a.yaml", 5)


def test_an_alias_is_resolved_at_each_of_its_places():
    config = resolved("a: {n: 1, s: &s {m: '${..n}'}}", "b: {n: 2, s: *s}")
    assert config.plain() == {"a": {"n": 1, "s": {"m": 1}}, "b": {"n": 2, "s": {"m": 2}}}


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("${model.layer}", "model has no key 'layer'; did you mean layers?"),
        ("${oc.env:HOME}/${nowhere}", "the config has no key 'nowhere'"),
        ("${model.layers.x}", "is not a section"),
        ("${...x}", "above the top"),
        ("${value}", "cycle, value → value"),
        ("${model", "needs } at its end"),
        ("${mul:(2),3}", "needs a value at character 7"),
        ("${mul:null,2}", "mul(None, 2) fails"),
        ("${oc.env:A,b,c}", "cannot take 3 arguments"),
        ("${" * 40 + "a" + "}" * 40, "limit of 30 levels"),
    ],
)
def test_a_broken_interpolation_is_named_with_its_own_line(written, cause):
    with pytest.raises(UserError, match=r"^a\.yaml:2: cannot resolve") as error:
        resolved("model: {layers: 4}", f"value: {written}", "user: ${value}")
    assert cause in str(error.value)


def test_sections_that_hold_each_other_are_a_cycle():
    with pytest.raises(UserError, match=r"a\.yaml:\d: .* cycle"):
        resolved("a: {x: '${b}'}", "b: {y: '${a}'}")


def test_a_framework_that_knows_every_resolver_refuses_a_typo():
    with pytest.raises(UserError, match="no resolver 'mull'; did you mean mul"):
        resolve(read("a: ${mull:1,2}"), RESOLVERS, refuse_unknown_resolvers=True)


@pytest.mark.parametrize(
    ("first", "step"),
    [("[1]", "['${@}', '${@}']"), ("text", "${@}${@}"), ("3", "${mul:${@},${@}}")],
)
def test_an_expansion_is_bounded(first, step):
    lines = [f"k{number + 1}: {step.replace('@', f'k{number}')}" for number in range(40)]
    with pytest.raises(UserError, match=r"a\.yaml:\d+: .* more than the limit"):
        resolved(f"k0: {first}", *lines)


def test_a_chain_is_bounded():
    with pytest.raises(UserError, match="longer than the limit of 50"):
        resolved(*(f"k{number}: ${{k{number + 1}}}" for number in range(2000)), "k2000: 1")


def test_the_syntax_check_needs_no_keys():
    check_syntax(read("a: ${nowhere}"))
    with pytest.raises(UserError, match=r"a\.yaml:2"):
        check_syntax(read("a:", "  - ${nowhere"))


def test_a_merge_keeps_each_values_line_and_changes_neither_side():
    base = read("a: {x: 1, y: 2}", "b: ${a}", "c: 3", file="base.yaml")
    merged = merge_configs(base, read("b: {y: 5}", "c: ???"))
    assert merged.plain() == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 5}, "c": 3}
    assert merged.at(("b", "x")).origin == Origin("base.yaml", 1)
    assert base.plain() == {"a": {"x": 1, "y": 2}, "b": "${a}", "c": 3}


def test_a_list_cannot_replace_a_mapping():
    with pytest.raises(UserError, match=r"a\.yaml:1: .* list into the mapping at base\.yaml:1"):
        merge_configs(read("a: {x: 1}", file="base.yaml"), read("a: [1]"))


# Against OmegaConf. Set this higher for a longer search.
ROUNDS = 300

PIECES = [
    *["${", "${listed:", "${listed:", "${a}", "${b.c}", "}", "}", "}", "a", "b", ".", ",", ":"],
    *["[", "]", "{", "'", '"', "\\", "\\\\", " ", "$", "1", "0", "_", "e", "-", "true", "=", "é"],
]
KEYS = "abc"


@pytest.fixture
def _omegaconf_resolvers():
    for name, resolver in RESOLVERS.items():
        OmegaConf.register_new_resolver(name, resolver)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
    for name in RESOLVERS:
        OmegaConf.clear_resolver(name)


def ours(*configs, resolving=True):
    first, *others = (Node.of(config, Origin("a.yaml", 1)) for config in configs)
    try:
        for other in others:
            first = merge_configs(first, other)
        if resolving:
            first = resolve(first, RESOLVERS, refuse_unknown_resolvers=True)
    except UserError:
        return REFUSED
    return repr(first.plain())


def theirs(*configs, resolving=True):
    try:
        return repr(OmegaConf.to_container(OmegaConf.merge(*configs), resolve=resolving))
    except Exception:
        return REFUSED


def random_text(rng):
    middle = "".join(rng.choices(PIECES, k=rng.randint(1, 6)))
    return rng.choice(["@", "${@}", "${listed:@}", "${listed:'@'}", "@${a}"]).replace("@", middle)


def random_value(rng, depth, scalars):
    kind = rng.random()
    if depth < 2 and kind < 0.3:
        return random_mapping(rng, depth + 1, scalars)
    if depth < 2 and kind < 0.35:
        return [random_value(rng, depth + 1, scalars)]
    if kind < 0.75:
        return rng.choice(scalars)
    key = rng.choice(["", "", ".", ".."]) + ".".join(
        rng.choices("abcabc0", k=rng.choice([1, 1, 2]))
    )
    forms = ["${@}", "${@}", "x${@}", "${oc.select:@}", "${oc.select:@,7}", "${oc.dict.values:@}"]
    return rng.choice(forms).replace("@", key)


def random_mapping(rng, depth, scalars):
    keys = rng.sample(KEYS, k=rng.randint(2, 3))
    return {key: random_value(rng, depth, scalars) for key in keys}


@pytest.mark.usefixtures("_omegaconf_resolvers")
def test_random_text_is_parsed_as_by_omegaconf():
    rng = random.Random(1)
    for _ in range(ROUNDS):
        config = {"a": "b", "b": {"c": 1}, "value": random_text(rng)}
        assert ours(config) == theirs(config), config


def test_random_references_are_resolved_as_by_omegaconf():
    rng = random.Random(2)
    for _ in range(ROUNDS // 10):
        config = random_mapping(rng, 0, [1, "a", None])
        assert ours(config) == theirs(config), config


def test_random_configs_are_merged_as_by_omegaconf():
    rng = random.Random(3)
    for _ in range(ROUNDS // 10):
        configs = [random_mapping(rng, 0, [1, 2, None, "???"]) for _ in range(3)]
        assert ours(*configs, resolving=False) == theirs(*configs, resolving=False), configs
