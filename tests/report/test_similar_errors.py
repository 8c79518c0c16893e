RECIPES = """
def size_of(model): return {}[model]
def refuse(text): raise OSError(text)

def llama_8gpu_h100_config(): return size_of("llama")
def llama_8gpu_b200_config(): return size_of("llama")
def qwen_8gpu_h100_config(): return size_of("qwen")
def gemma_8gpu_h100_config(): return {}["gemma"]
def a_8gpu_h100_config(): refuse("a_8gpu_h100_config needs org/model-a")
def b_8gpu_h100_config(): refuse("b_8gpu_h100_config needs org/model-b")
def phi_8gpu_h100_config(): refuse("unknown model phi")
def olmo_8gpu_h100_config(): refuse("unknown model olmo")
"""


def test_errors_that_differ_only_in_a_name_are_one_entry(project):
    run = project.recipes(source=RECIPES).update()

    run.assert_exit(
        1,
        "Errors (3)",
        "KeyError: 'llama'",
        "likewise 'qwen' in qwen_8gpu_h100_config\n",
        "likewise 'gemma' in gemma_8gpu_h100_config, at recipes.py:8",
        "likewise b_8gpu_h100_config, org/model-b",
        "likewise olmo",
    )
    messages = {result["case"]: result["message"] for result in run.results("golden")}
    assert messages["qwen_8gpu_h100_config"] == "KeyError: 'qwen'"
