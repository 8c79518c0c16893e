"""The layout and option rules against Megatron Core's own checks, on seeded random configs."""

import logging
import random
import traceback

import pytest
from megatron_fields import job_of, layout_findings, option_findings
from megatron_start_up import REFUSALS, Megatron
from random_megatron import KINDS, random_layout, random_options

from pytest_perfparity.core.secrets.known import Secrets
from pytest_perfparity.frameworks.framework import SuiteContext
from pytest_perfparity.frameworks.megatron_bridge.framework import MegatronBridge
from pytest_perfparity.frameworks.model_folder import ModelFolder
from pytest_perfparity.recipe_files.reader import RecipeFileReader
from pytest_perfparity.snapshot.capture import Capturer

pytestmark = pytest.mark.filterwarnings("ignore")

LAYOUTS_OF_EACH_KIND = 1000
OPTION_SETS = 5000


@pytest.fixture(scope="module")
def megatron(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    bridge = MegatronBridge(SuiteContext(RecipeFileReader(root), ModelFolder(root, None)))
    logging.disable(logging.WARNING)
    with bridge.set_up():
        megatron = Megatron()
        with megatron.without_a_cluster():
            yield megatron
    logging.disable(logging.NOTSET)


class Agreement:
    """Counts the four ways in which Megatron's verdict and ours can fall."""

    def __init__(self):
        self.accepted = 0
        self.refused = 0
        self.missed = []
        self.false_findings = []
        self.places = set()

    def add(self, fields, refusal, findings):
        if refusal and findings:
            self.refused += 1
            *_, (frame, line) = traceback.walk_tb(refusal.__traceback__)
            self.places.add((frame.f_code.co_filename, line))
        elif refusal:
            self.missed.append((repr(refusal), fields))
        elif findings:
            self.false_findings.append((findings, fields))
        else:
            self.accepted += 1

    def check(self, subject, total):
        print(
            f"\n{subject}: both accept {self.accepted}, both refuse {self.refused} "
            f"(at {len(self.places)} places in Megatron), only Megatron refuses "
            f"{len(self.missed)}, only the rules refuse {len(self.false_findings)}"
        )
        for disagreement in self.missed[:10] + self.false_findings[:10]:
            print(disagreement)
        assert not self.missed
        assert not self.false_findings
        assert self.accepted > total / 5
        assert self.refused > total / 5


@pytest.mark.parametrize("kind", KINDS)
def test_the_layout_rule_and_the_stages_agree_with_megatron(megatron, kind):
    rng = random.Random(kind)
    agreement = Agreement()
    for _ in range(LAYOUTS_OF_EACH_KIND):
        fields, gpus = random_layout(rng, kind)
        findings = layout_findings(fields, gpus)
        try:
            stages = megatron.start(fields, gpus)
        except REFUSALS as refusal:
            agreement.add(fields | {"gpus": gpus}, refusal, findings)
            continue
        agreement.add(fields | {"gpus": gpus}, None, findings)
        if not findings:
            assert stages_of(job_of(fields, gpus)) == stages, fields
    agreement.check(kind, LAYOUTS_OF_EACH_KIND)


def stages_of(job):
    if job.stage_layers:
        return list(job.stage_layers)
    count = job.pp * job.vpp
    return [job.layers // count] * count


def test_the_option_rule_agrees_with_megatron(megatron):
    rng = random.Random("options")
    agreement = Agreement()
    for _ in range(OPTION_SETS):
        fields = random_options(rng)
        precision = "bf16" if fields["bf16"] or fields.get("fp16") else "fp32"
        findings = option_findings(fields, precision)
        try:
            megatron.accept_options(fields)
        except (*REFUSALS, TypeError) as refusal:  # Router groups without experts crash it.
            agreement.add(fields, refusal, findings)
        else:
            agreement.add(fields, None, findings)
    agreement.check("options", OPTION_SETS)


@pytest.mark.parametrize(
    "layout",
    ["Et|t*2|tt|L", [["embedding", "decoder"], ["decoder"] * 2, ["decoder"] * 2, ["loss"]]],
)
def test_a_finalized_config_keeps_its_stages(megatron, layout, tmp_path):
    fields = {
        "num_layers": 5,
        "hidden_size": 48,
        "num_attention_heads": 4,
        "pipeline_model_parallel_size": 2,
        "pipeline_model_parallel_layout": layout,
    }
    tree = Capturer(tmp_path, Secrets()).capture(megatron.finalize(fields)).tree
    assert job_of(tree).stage_layers == (1, 2, 2, 0)
    assert layout_findings(tree) == []
    assert option_findings(tree) == []
