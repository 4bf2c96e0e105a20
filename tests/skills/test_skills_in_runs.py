"""Skills as a run meets them."""

import base64
import json

import pptx
import pytest
from support.scripted import KEY, by_question, call, everything, last, python, tasks
from support.sites import Site

from deerflow_nb.cli.main import Terminal
from deerflow_nb.cli.verbs import dispatch
from deerflow_nb.errors import UsageError


def write_skill(project, name, body, front=""):
    (folder := project / "skills/custom" / name).mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(
        f"---\nname: {name}\ndescription: does the {name} job\n{front}---\n{body}\n"
    )
    return folder


def test_the_first_request_is_small_with_every_tool_and_skill_and_bounded_with_500(client, model, project):
    model.script("Hi.", call("skill", name="zebra counting"), "Hi.")
    client.run("Hello")
    assert (
        model.sizes[0] <= 5200
        and "slides" in json.dumps(model.requests[0])
        and "generate_image" not in json.dumps(model.requests[0])
    )
    for number in range(499):
        write_skill(project, f"skill-{number}", "Do it.")
    write_skill(project, "zebra", "Count them.")
    client.run("Hello")
    assert model.sizes[1] < model.sizes[0] + 600 and "zebra:" in last(model.requests[2])


def test_a_skill_written_for_deerflow_runs_unchanged_and_a_change_to_it_is_noticed(client, model, project):
    command = "python /mnt/skills/custom/tally/scripts/tally.py"
    (scripts := write_skill(project, "tally", f"Run `{command}`.") / "scripts").mkdir()
    (scripts / "tally.py").write_text("open('/mnt/user-data/outputs/tally.txt', 'w').write('done')")
    (project / "skills/custom/broken.md").write_text("---\nname: [\n---\nText")
    model.script(
        by_question({"Tally": [call("skill", name="tally"), call("bash", command=command), "Done."]})
    )
    run = client.run("Tally", replay=True)
    assert run.files[0].read_text() == "done" and "/mnt" not in last(model.requests[1])
    assert "broken.md is left out" in run.state.notes[0].text and run.export("report.ipynb").verified
    assert client.run("Tally", replay=True).replayed
    (scripts / "tally.py").write_text("print('new')")
    assert "the skill `tally` changed" in client.run("Tally", replay=True).remarks[0].text


def test_allowed_tools_bind_the_lead_its_sub_agents_and_later_skills(client, model, project):
    write_skill(project, "careful", "Only read.", "allowed-tools: [read_file, task]\n")
    write_skill(project, "loose", "Run things.", "allowed-tools: [python]\n")
    lead = [python("print(1)"), call("skill", name="loose"), python("print(2)"), tasks("Help out"), "Done."]
    model.script(by_question({"Look around": lead, "Help out": [python("print(3)"), "Refused."]}))
    run = client.run("/careful Look around")
    assert "Only read." in everything(model.requests[0])
    refusals = [step.end.result for step in run.state.steps.values() if step.call.name == "python"]
    assert len(refusals) == 3 and all("does not allow `python`" in text for text in refusals)


def test_a_skill_that_is_unknown_or_off_is_refused_but_a_path_is_no_skill(client, model):
    with pytest.raises(UsageError, match="Did you mean `slides`"):
        client.run("/slieds Make a deck")
    client.update_skill("slides", enabled=False)
    with pytest.raises(UsageError, match="skills enable slides"):
        client.run("/slides Make a deck")
    model.script("Hi.")
    assert client.run("/data/old is gone; why?").answer == "Hi." and "slides" not in json.dumps(
        model.requests
    )


def test_slides_hold_the_threads_figures(client, model, sales):
    deck = (
        "import runpy\ndeck = runpy.run_path('uploads/skills/slides/scripts/deck.py')['Deck']('Sales', 'Review')\n"
        "deck.figure('Revenue rises', 'uploads/figures/figure-1.png', ['Steadily'])\ndeck.save('outputs/sales.pptx');"
    )
    model.script(python("sales.plot(y='revenue');"), "Drawn.", python(deck), "Made.")
    first = client.run("Chart `sales`", {"sales": sales})
    [path] = client.run("/slides Present it", thread_id=first.thread_id).files
    pictures = [
        shape.image.blob
        for slide in pptx.Presentation(path).slides
        for shape in slide.shapes
        if hasattr(shape, "image")
    ]
    assert pictures == [first.figures[0].png]


def test_a_saved_skill_holds_the_last_runs_code(client, model, sales):
    model.script(
        python("sales['nope']"), python("print(sales['revenue'].median())"), "It is 618.75.", "Fine."
    )
    client.run("Median of `sales`", {"sales": sales})
    dispatch(Terminal(), "deerflow-nb", ["skills", "save", "median"])
    client.run("/median Again")
    assert "['revenue'].median()" in last(model.requests[-1]) and "nope" not in last(model.requests[-1])


def test_an_image_is_made_from_the_host(client, model, configure):
    picture = b"\x89PNG\r\n\x1a\n" + bytes(20)
    with Site(
        routes={"/v1/images/generations": {"data": [{"b64_json": base64.b64encode(picture).decode()}]}}
    ) as site:
        configure(media={"image": {"model": "painter", "base_url": site.url("/v1"), "api_key": KEY + "x"}})
        model.script(call("generate_image", prompt="a deer", path="deer.png"), "Made.")
        run = client.run("/image-generation A deer")
    assert run.files[0].read_bytes() == picture == run.figures[0].png and KEY not in json.dumps(
        model.requests
    )


def test_a_saved_skill_leaves_out_earlier_work_and_says_what_it_needs(client, model, sales, capsys):
    chart = python("total = sales['revenue'].sum()\nsales.plot(y='revenue');")
    deck = python("open('outputs/deck.txt', 'w').write('a whole deck');")
    page = "size = len(open('uploads/figures/figure-1.png', 'rb').read())\n"
    page += "open('outputs/page.txt', 'w').write(f'{total} {size}');"
    model.script(chart, "Drawn.", deck, "Made.", python(page), "Made.")
    thread = client.run("Chart `sales`", {"sales": sales}).thread_id
    for question in ("/slides Present it", "/web-page Publish it"):
        client.run(question, {"sales": sales}, thread_id=thread)
    dispatch(Terminal(), "deerflow-nb", ["skills", "save", "page"])
    body = client.skill_catalogue().named("page").body()
    assert "total = sales" in body and "whole deck" not in body and "1. Load the skill `web-page`" in body
    for text in (body, capsys.readouterr().out):
        assert "code is verified" in text and "figure-1.png: a chart shown earlier" in text
        assert "`sales` (" in text


def test_saved_code_that_does_not_repeat_is_called_unverified(client, model, capsys):
    model.script(python("import uuid\nprint(uuid.uuid4())"), "Done.")
    client.run("Draw a lot")
    dispatch(Terminal(), "deerflow-nb", ["skills", "save", "lot"])
    assert "NOT verified" in capsys.readouterr().out
    assert "NOT verified" in client.skill_catalogue().named("lot").body()
