import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from release import killing
from support.kernel import Kernel
from support.scripted import by_question, last, python


@pytest.mark.parametrize("seed", [1, 5, 6])
def test_a_killed_run_keeps_its_steps_and_resumes_to_the_right_answer(model, seed):
    model.script(killing.respond)
    killing.kill_and_resume(seed)


def test_two_cells_at_once_on_one_thread(client, model):
    model.script(
        by_question({name: [python(f"x = '{name}'; print(x)"), "See `x`."] for name in ("left", "right")})
    )
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda name: client.run(name, thread_id="one"), ["left", "right"]))
    assert [run.variables["x"] for run in runs] == ["left", "right"]
    assert {run.id for run in client.thread("one")} == {run.id for run in runs}


def test_folders_with_spaces_and_chinese(model, project, tmp_path):
    (folder := project / "销售 数据 (2024) 'q'").mkdir()
    (folder / "月 报.csv").write_text("地区,收入\n北,3\n南,4\n", "utf-8")
    code = "print(df['收入'].sum()); df.to_csv('outputs/结果 表.csv')"
    model.script(python(code), lambda body: f"共 {last(body)}。")
    kernel = Kernel(folder, "分析 一.ipynb", environment={"DEERFLOW_HOME": str(tmp_path / "我的 home")})
    try:
        source = '%%deerflow -r run --export "报告 一.ipynb"\n月 报.csv 的总收入是多少？'
        first = kernel.run(source, id="ask")
        assert first.ok and "verified by running it again" in first.text, first.text
        kernel.restart()
        assert kernel.run(source, id="ask").ok
        assert kernel.value("[run.replayed, run.answer, run.files[0].name]") == [
            True,
            "共 7。",
            "结果 表.csv",
        ]
    finally:
        kernel.close()


def test_a_program_that_lingers_as_it_exits_prints_no_traceback(model, project):
    model.script("Done.")
    code = "import atexit, time, deerflow_nb; atexit.register(time.sleep, 1); deerflow_nb.DeerFlowClient().run('Hi')"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ended.stderr == ""
