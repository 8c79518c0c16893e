import json


def test_every_run_is_printed_as_strict_json_or_summarised(project, cli):
    project.write("job.csv", "step,step_time,loss\n5,1,2\n1,1.5,\n2,1.5,nan\n")
    assert json.loads(cli("read", "job.csv", "--json").out)["runs"] == [
        {"step": [5], "step_time": [1], "loss": [2]},
        {"step": [1, 2], "step_time": [1.5, 1.5], "loss": [None, "nan"]},
    ]
    cli("read", "job.csv").assert_exit(0, "2 runs", "median 1.5", "NaN at step 2")
    cli("read", "nope.log").assert_exit(2, "nope.log")
