import json

# The step goes back from 5 to 1, which starts a second run.
TWO_RUNS = """\
step,step_time,loss
5,1,2
1,1.5,
2,1.5,nan
"""


def test_every_run_is_printed_as_strict_json(project, cli):
    project.write("job.csv", TWO_RUNS)
    printed = json.loads(cli("read", "job.csv", "--json").out)
    assert printed["runs"] == [
        {"step": [5], "step_time": [1], "loss": [2]},
        {"step": [1, 2], "step_time": [1.5, 1.5], "loss": [None, "nan"]},
    ]


def test_the_last_run_is_summarised(project, cli):
    project.write("job.csv", TWO_RUNS)
    cli("read", "job.csv").assert_exit(0, "2 runs", "median 1.5", "NaN at step 2")


def test_a_missing_file_is_bad_input(cli):
    cli("read", "nope.log").assert_exit(2, "nope.log")
