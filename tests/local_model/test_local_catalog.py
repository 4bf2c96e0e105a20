import json

import pytest

from deerflow_nb.errors import ConfigError
from deerflow_nb.models.local import files
from deerflow_nb.models.local.catalog import choose
from deerflow_nb.models.local.machine import Machine, this_machine

SMOL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
QWEN_4B = "Qwen/Qwen3-4B-Instruct-2507"
SETTINGS = ["config.json", "tokenizer.json", "tokenizer_config.json"]

pytestmark = pytest.mark.usefixtures("empty_cache")


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def cache(hub, repo, contents):
    write(hub / f"models--{repo.replace('/', '--')}/snapshots/abc", dict.fromkeys(SETTINGS, "{}") | contents)


@pytest.mark.parametrize(
    ("memory_gb", "cores", "repo"),
    [
        (4, 8, SMOL),
        (24, 2, SMOL),
        (8, 4, "Qwen/Qwen2.5-Coder-1.5B-Instruct"),
        (128, 4, "Qwen/Qwen2.5-Coder-1.5B-Instruct"),
        (16, 8, QWEN_4B),
        (32, 32, QWEN_4B),
        (128, 16, "Qwen/Qwen3-Coder-30B-A3B-Instruct"),
    ],
)
def test_the_choice_suits_the_machine(memory_gb, cores, repo):
    model = choose(machine=Machine(memory_gb, cores))
    assert model.repo == repo
    assert model.cache_gb < memory_gb / 4


def test_a_downloaded_model_is_kept_while_it_fits(empty_cache):
    cache(empty_cache, QWEN_4B, {"model.safetensors": ""})
    assert choose(machine=Machine(128, 16)).repo == QWEN_4B
    assert choose(machine=Machine(4, 2)).repo == SMOL


def test_a_partial_download_does_not_count(empty_cache):
    index = json.dumps({"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}})
    cache(empty_cache, QWEN_4B, {"model.safetensors.index.json": index, "model-1.safetensors": ""})
    assert not choose(QWEN_4B).downloaded
    cache(empty_cache, QWEN_4B, {"model-2.safetensors": ""})
    assert choose(QWEN_4B).downloaded


def test_a_folder_gives_its_own_context_window(tmp_path, monkeypatch):
    write(
        tmp_path / "mine",
        dict.fromkeys([*SETTINGS, "model.safetensors"], '{"max_position_embeddings": 2048}'),
    )
    monkeypatch.chdir(tmp_path)
    model = choose("mine")
    assert (model.repo, model.context_window) == (str(tmp_path.resolve() / "mine"), 2048)


def test_what_is_not_a_model_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="holds no model"):
        choose(str(tmp_path))
    with pytest.raises(ConfigError, match="neither a folder nor"):
        choose("../no/such/folder")


def test_only_the_files_the_engine_reads_are_fetched():
    others = ["onnx/model.onnx", "pytorch_model.bin", "consolidated.safetensors", "model/old.safetensors"]
    assert files.needed(["model.safetensors", *others, *SETTINGS]) == [*SETTINGS, "model.safetensors"]
    assert files.needed([*others, *SETTINGS]) == []


@pytest.mark.parametrize(
    "layout",
    [
        {
            "proc/self/cgroup": "0::/pod/kernel\n",
            "sys/fs/cgroup/pod/kernel/memory.max": "max\n",
            "sys/fs/cgroup/pod/kernel/cpu.max": "max 100000\n",
            "sys/fs/cgroup/pod/memory.max": "500000000\n",
            "sys/fs/cgroup/pod/cpu.max": "50000 100000\n",
        },
        {
            "proc/self/cgroup": "4:memory:/docker/abc\n1:cpu,cpuacct:/docker/abc\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "500000000\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "100000\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
        },
    ],
    ids=["cgroup v2", "cgroup v1"],
)
def test_container_limits_count(tmp_path, layout):
    write(tmp_path, layout)
    assert this_machine(tmp_path) == Machine(memory_gb=0.5, cores=1)
