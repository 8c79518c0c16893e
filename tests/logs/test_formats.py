import gzip
import json
import math

import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.frameworks.log_formats import LOG_FORMATS
from pytest_perfparity.logs.read import read_log

ENDING = " loss scale: 1.0 | number of skipped iterations:   0 | number of nan iterations:   0 |"


def megatron(step, loss=" lm loss: 2.500000E+00 |", time="(ms): 1500.0", ending=ENDING):
    return f" [2026-01-01 00:00:00] iteration {step:8d}/     100 | elapsed time per iteration {time} |{loss}{ending}\n"


def titan(step, tps="6,785", loss="3.4370"):
    return (
        f"[rank0]:[titan] INFO - \x1b[31mstep: {step:2}  \x1b[32mloss:  {loss}  \x1b[38;2;180;60;0mgrad_norm:  2.4778  "
        f"\x1b[33mmemory:  2.00GiB(8.69%)  \x1b[34mtps: {tps}  tflops: 1,001.50  mfu: 39.73%\x1b[39m\n"
    )


def maxtext(step):
    return f"I0811] completed step: {step}, seconds: 5.667, TFLOP/s/device: 134.924, loss: 10.374, lm_loss: 9.000\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (tmp_path / "job").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_log(tmp_path / "job", "job", LOG_FORMATS, keep_all=True).runs

    return read


def table(run):
    return {"step": list(run.steps)} | {
        metric: pytest.approx(list(run.column(metric)), nan_ok=True) for metric in run.columns
    }


def test_megatron(read):
    memory = "[Rank 3] (after 1 iterations) memory (MB) | allocated: 1.0 | max allocated: %s | reserved: 9999.0 |\n"
    bridge = "Step Time : 1.50s GPU utilization: 401.5MODEL_TFLOP/s/GPU\n"
    skipped = megatron(
        3, loss="", ending=ENDING.replace("skipped iterations:   0", "skipped iterations:   1")
    )
    log = (
        memory % 2.0 + megatron(1) + memory % 3.0 + bridge + megatron(2, time="(s): 2.0") + skipped
    )
    [run] = read(log + " validation loss at iteration 3 | lm loss value: 7.0E+00 |\n")
    assert run.faults == []
    assert table(run) == {
        "step": [1, 2, 3],
        "step_time": [1.5, 2, 1.5],
        "loss": [2.5, 2.5, None],
        "memory": [3 * 2**20, None, None],
        "tflops_per_s_per_gpu": [None, 401.5, None],
    }


def test_every_rank_s_memory_counts_wherever_its_line_stands(read):
    def memory(size):
        return f"[Rank 0] (after 1 iterations) memory (GB) | mem-max-allocated-gigabytes: {size} | count: 5"

    def peaks(*lines):
        return [
            max(size for _, size in run.points("memory")) / 1e9 for run in read("\n".join(lines))
        ]

    steps = "".join(map(megatron, range(1, 9)))
    assert peaks(steps, memory(1) + memory(2)) == peaks(memory(1), steps, memory(2)) == [2]
    assert peaks(memory(2), megatron(10), megatron(20), memory(1), megatron(10)) == [2, 1]


def test_megatron_leaves_a_nan_loss_out_of_its_line(read):
    assert "vanished at step 2" in read(megatron(1) + megatron(2, loss=""))[0].faults[0].message


def test_torchtitan_with_a_copy_for_each_rank_and_a_restart(read):
    late_rank = (
        titan(1)
        + titan(2)
        + titan(3, loss="3.0000")
        + titan(2, "6,000")
        + titan(3, "7,000", "3.0000")
    )
    first, last = read(
        late_rank
        + "INFO - validate step:  3  loss:  9.0000  memory:  1.00GiB(1%)\n"
        + titan(1, loss="nan")
    )
    assert list(first.column("tokens_per_s_per_gpu")) == [6785, 6000, 6785]
    expected = {
        "loss": math.nan,
        "memory": 2**31,
        "tokens_per_s_per_gpu": 6785,
        "tflops_per_s_per_gpu": 1001.5,
        "mfu": 0.3973,
    }
    assert table(last) == {"step": [1]} | {metric: [value] for metric, value in expected.items()}


def test_torchtitan_s_earlier_pipeline_stages_have_no_loss(read):
    [run] = read(titan(1, loss="-1.0000") + titan(1) + titan(2) + titan(2, loss="-4.0000"))
    assert list(run.column("loss")) == [3.437, 3.437]
    assert "loss" not in read(titan(1, loss="-1.0000"))[0].columns


def test_maxtext_s_profiler_step_has_a_loss_and_no_time(read):
    [run] = read(
        maxtext(0)
        + "completed profiler activation/deactivation step: 1, total_weights: 8, loss: nan\n"
    )
    assert list(run.column("step_time")) == [5.667, None] and math.isnan(run.columns["loss"][1])


def test_maxtext(read):
    assert table(read(maxtext(0))[0]) == {
        "step": [0],
        "step_time": [5.667],
        "tflops_per_s_per_gpu": [134.924],
        "loss": [10.374],
    }


@pytest.mark.parametrize("line", [megatron, titan, maxtext])
def test_a_line_cut_anywhere_gives_no_wrong_number(read, line):
    [whole] = read(line(10) + line(11))
    for cut in range(len(line(11))):
        [run] = read(line(10) + line(11)[:cut])
        assert list(run.steps) in ([10], [10, 11]) and run.faults == []
        assert all(
            set(run.column(metric)) <= {*whole.column(metric), None} for metric in run.columns
        )


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: gzip.compress(text.encode("utf-16")),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: b'{"config": 1}\n\xff\xfe noise\n' + text.encode(),
        lambda text: text.replace("\n", "", 1).encode(),
    ],
)
def test_a_log_reads_the_same_however_it_is_saved(read, save):
    text = megatron(1) + megatron(2)
    assert read(save(text)) == read(text)


def test_a_cut_gzip_file_gives_its_steps_and_a_fault(read):
    [run] = read(gzip.compress("".join(map(megatron, range(5000))).encode())[:-500])
    assert len(run.steps) > 3000 and "cut off" in run.faults[0].message


def test_a_long_run_is_thinned_without_losing_its_end_its_peak_or_a_nan(read, monkeypatch):
    monkeypatch.setattr("pytest_perfparity.logs.recorder.MAX_STEPS", 16)
    rows = [f"{step},{9 if step == 77 else 1},{'nan' if step == 91 else 2}" for step in range(200)]
    [run] = read("\n".join(["step,memory,loss", *rows]))
    assert len(run.steps) <= 16 and (run.steps[-1], max(run.column("memory"))) == (199, 9)
    assert "step 91" in run.faults[0].message and "long run" in run.notes[0]


def test_golden_values_tell_unlogged_steps_from_a_nan_loss(read):
    def losses(*values):
        document = {
            "lm loss": {"values": dict(enumerate(values, 1))},
            "iteration-time": {"values": {"1": "nan", "2": 0.5}},
        }
        return [loss for _, loss in read(document)[0].points("loss")]

    assert losses(1, 2, "nan", 4, "nan", 6) == [1, 2, 4, 6]
    assert losses(1, 2, 3, "nan") == pytest.approx([1, 2, 3, math.nan], nan_ok=True)


def test_nemo_rl(read):
    document = {
        "train/loss": {"10": 0.5, "2": 0.7},
        "timing/train/total_step_time": {"2": 30},
        "ray/node.0.gpu.1.mem_gb": {"99": 2},
    }
    assert table(read(document)[0]) == {
        "step": [2, 10],
        "loss": [0.7, 0.5],
        "step_time": [30, None],
        "memory": [None, 2**31],
    }


def test_trainer_state_has_cumulative_times(read):
    steps = [
        {"step": step, "loss": 2.0, "train_runtime": time}
        for step, time in ((10, 50), (20, 70), (30, 15), (40, 35))
    ]
    summary = {"step": 40, "train_runtime": 36.0, "train_steps_per_second": 1.111, "train_loss": 9}
    assert table(read({"log_history": [*steps, {"step": 40, "eval_loss": 1}, summary]})[0])[
        "step_time"
    ] == [
        5,
        2,
        None,
        2,
    ]
    assert table(read({"log_history": [{"step": 40, "loss": 2}, summary]})[0])["step_time"] == [0.9]


def test_serving_results(read):
    vllm = {"total_token_throughput": 300, "output_throughput": 100, "median_e2el_ms": 2000}
    sglang = {"input_throughput": 200, "output_throughput": 100, "median_e2e_latency_ms": 2000}
    inferencex = {
        "tput_per_gpu": 50,
        "output_tput_per_gpu": 25,
        "num_prefill_gpu": 2,
        "num_decode_gpu": 4,
        "median_e2el": 2,
    }
    _, appended = read(
        json.dumps(sglang | {"output_throughput": 1}) + "\n" + json.dumps(sglang) + "\n"
    )
    for run in (*read(vllm), appended, *read([inferencex])):
        assert (
            run.figures.items()
            >= {"total_token_throughput": 300, "output_throughput": 100, "median_e2el": 2}.items()
        )


def test_a_serving_result_that_is_cut_off_does_not_leave_the_one_before_in_its_place(read):
    line = json.dumps({"total_throughput": 300}) + "\n"
    [fault] = read(line + line[:-9])[-1].faults
    assert fault.message == "the last result is cut off, at line 2"


@pytest.mark.parametrize(
    "text",
    [
        "step,step_time,memory\n1,1.5,4096\n2,0.00001,\n",
        '{"step": 1, "step_time": 1.5, "memory": 4096}\n\n{"step":2,"step_time":1e-5,"memory":null}\n{"step": 3, "st',
        "Nightly job\n\nSTEP;Step Time;Memory\n1;1,5;4.096\n;;\n2;1e-5;\n",
        'step, "step time (ms)", memory\n1, "1,500.0", 4_096\nstep, "step time (ms)", memory\n2, 0.01, N/A\n3',
        "sep=\t\nmemory\tstep\tstep_time\n4 096\t1.0\t1.5\n\t2\t1E-05",
    ],
)
def test_the_plain_format_as_people_save_it(read, text):
    assert table(read(text)[0]) == {
        "step": [1, 2],
        "step_time": [1.5, 1e-5],
        "memory": [4096, None],
    }


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("step;step_time\n1;1,234\n", "line 2.*ambiguous"),
        ("step,step_time\n1,1,5\n", "line 2.*more cells"),
        ("step,loss\n1,fast\n", "line 2.*'fast'"),
        ("step,loss\n1.5,2\n", "whole number"),
        ("step,loss,Loss\n1,2,3\n", "duplicate column"),
        ("<<<<<<< HEAD\nstep,loss\n1,2\n", "merge-conflict"),
        ('{"step": 1, "loss": 1}\n{"step": 2, "loss": 1, "loss": 2}\n', "line 2.*duplicate key"),
        ('{\n"log_history": [', "not valid JSON"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("step: 1 loss: 2.0 lr: 3\n", "torchtitan logs; MaxText"),
        ("", "The formats are"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, words):
    with pytest.raises(UserError, match=f"^job: .*{words}"):
        read(content)
