from dataclasses import InitVar, dataclass, field
from functools import cached_property, partial

import pytest
from harness import BIG, RECIPES

from pytest_perfparity.rules import no_stray_attributes


def ruled(project, body, *settings):
    return project.recipes(
        'rules = ["hooks:rule"]',
        *settings,
        hooks=f"import pytest\ndef rule(config, case):\n    {body}",
    )


def test_a_failed_assertion_shows_its_values_and_its_source(project):
    run = ruled(project, 'assert case.fields["gpus"] % config.model.tp == 0').update(TP="5")
    assert (run.code, run.cases("rule.rule", "mismatched")) == (1, {BIG})
    assert (
        "assert (64 % 5) == 0" in run.out
        and "% config.model.tp == 0" in run.out
        and "Config(" not in run.out
    )


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("return config.lr > 1", "mismatched"),
        ("pytest.fail('no')", "mismatched"),
        ("return [('lr', 'too high')]", "mismatched"),
        ("yield from ()", "passed"),
        ("yield 'lr', 'too high'; pytest.skip('the rest needs a GPU')", "mismatched"),
        ("yield 'lr'", "error"),
        ("return 'too high'", "error"),
        ("config.missing", "error"),
    ],
)
def test_whatever_a_rule_answers_is_heeded(project, body, status):
    assert set(ruled(project, body).update().statuses("rule.rule").values()) == {status}


def test_an_assertion_in_a_builder_is_an_error_and_no_finding(project):
    assert len(ruled(project, "pass").update(RUN="assert False").results("rule.rule", "error")) == 1


def test_waiving_the_paths_of_a_rule_does_not_waive_its_assertion(project):
    waiver = 'waive = [{ check = "rule.rule", path = "lr", reason = "known" }]'
    assert ruled(project, "yield 'lr', 'high'", waiver).update().code == 0
    assert ruled(project, "yield 'lr', 'high'; assert config.lr > 1", waiver).gate().code == 1


def test_a_rule_does_not_see_what_another_did(project):
    hooks = "def spoil(config, case): config.lr = 0\ndef check(config, case): assert config.lr > 0"
    assert project.recipes('rules = ["hooks:spoil", "hooks:check"]', hooks=hooks).update().code == 0


def test_a_rule_s_message_holds_no_secret(project):
    ruled(project, "assert config.hf_token == 'x', config")
    project.write(
        "recipes.py",
        RECIPES.replace("    lr:", "    hf_token: str = 'hf_' + 'head' * 9 + 'tail' * 9\n    lr:"),
    )
    run = project.update("--junitxml=out/junit.xml")
    everything = run.out + project.read("out/junit.xml") + project.read("out/report.json")
    assert run.code == 1 and "headhead" not in everything and "tailtail" not in everything


@dataclass
class Section:
    seed: InitVar[int] = 0
    num_layers: int = 1

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value):
        self._size = value

    @cached_property
    def derived(self):
        return 1

    def recompute(self):
        self.num_layers = 2


@dataclass
class Whole:
    stages: list = field(default_factory=lambda: [Section()])
    overlap: bool = False


def test_stray_attributes_are_found_with_what_was_meant():
    config = Whole()
    [section] = config.stages
    section.size, section.seed = section.derived, 1
    assert list(no_stray_attributes(config)) == []
    section.num_layer, section.overlap, section.unheard_of = 2, True, config
    assert dict(no_stray_attributes(config)) == {
        "stages[0].num_layer": "Section has no field 'num_layer'; did you mean stages[0].num_layers?",
        "stages[0].overlap": "Section has no field 'overlap'; did you mean overlap?",
        "stages[0].unheard_of": "Section has no field 'unheard_of'",
    }


def test_a_value_that_hides_a_method_is_stray_also_inside_a_partial():
    section = Section()
    section.recompute = True
    assert list(dict(no_stray_attributes(partial(print, model=section)))) == [
        "keywords.model.recompute"
    ]


def test_a_secret_variable_shows_in_no_path_warning_or_old_golden(project):
    secret = "from-the-environment"
    ruled(project, f"yield 'env[\"{secret}\"]', 'odd'").update(LABEL=secret)
    project.commit()
    warn = "import warnings; warnings.warn('logged in with ' + os.environ['HF_TOKEN'])"
    run = project.update("--perfparity-base=HEAD", HF_TOKEN=secret, RUN=warn, subprocess=True)
    assert run.report["golden_changes"] and "logged in with <redacted>" in run.out
    assert secret not in run.out + project.read("out/report.json")


def test_no_skip_entry_covers_a_rule_s_own_bug(project):
    run = ruled(
        project, "{}['min_lr']", 'skip = [{ error = "KeyError", reason = "needs the hub" }]'
    ).update()
    assert set(run.statuses("rule.rule").values()) == {"error"} and "hooks.py:3" in run.out


def test_an_ignored_secret_and_one_set_while_building_stay_out_of_messages(project):
    ruled(project, "assert config.hf_token is None", 'ignore = ["hf_token"]')
    project.write(
        "recipes.py", RECIPES.replace("    lr:", "    hf_token: str = 'hf_' + 'leak' * 3\n    lr:")
    )
    run = project.update(
        RUN="os.environ['WANDB_API_KEY'] = 'leak' * 2; raise ValueError('leak' * 2)"
    )
    assert run.code == 1 and "leakleak" not in run.out + project.read("out/report.json")
