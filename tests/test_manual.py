"""The manual is held to the program: its commands, links, settings and topics."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from datetime import UTC, datetime, timedelta

import click
import numpy as np
import pytest
import soundfile
from pydantic import TypeAdapter

from edge_node.detection.spectra import RATE_HZ
from passby.cli.program import cli
from passby.simulator.clips import simulated_clip
from roadside.messages.asyncapi import message_types
from roadside.site import Site
from roadside.site.section import Section
from testkit.harness import PASSBY, ROOT
from testkit.hubs import write_site
from testkit.year_store import write_vehicle_csv, year_store
from tests.inputs.drawn_stills import encoded, road, write_stills

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("models/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.S | re.M)
# Such a command reaches beyond its folder, so it belongs in a `console` block, which is not run.
REACHES_OUT = re.compile(
    r"\s[/~]|\.\./|--(hub|device)\b|passby (check|collect|demo|devices|fleet|hub|node|record)\b"
)
MARCH_2_S = datetime(2026, 3, 2, tzinfo=UTC).timestamp()


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return [text for kind, text in FENCE.findall(page.read_text()) if kind == language]


def prose(page):
    return FENCE.sub("", page.read_text())


def commands(command=cli, words=("passby",)):
    yield words, command
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name), (*words, name))


def parse(line):
    """Raise what the program would for a wrong command line, and give the command's words."""
    words = shlex.split(line.partition(" > ")[0], comments=True)
    command, names, arguments = cli, ["passby"], words[1:]
    while isinstance(command, click.Group):
        names.append(arguments.pop(0))
        command = command.get_command(None, names[-1])
        assert command, f"no such command: {line}"
    command.make_context(" ".join(names), arguments)
    return tuple(names)


def test_every_command_has_an_example_that_parses():
    for words, command in commands():
        examples = re.findall(r"^ +(passby .*)", command.help.partition("Example")[2], re.M)
        assert words in {parse(example)[: len(words)] for example in examples}


def test_no_summary_is_cut_short_in_the_list_of_commands(passby):
    assert "..." not in passby("--help").stdout.partition("Commands:")[2]


@each(PAGES)
def test_commands_parse(page):
    for language, text in FENCE.findall(page.read_text()):
        for line in re.findall(r"^(?:\$ (?:sudo -u passby )?|ExecStart=)?(passby .*)", text, re.M):
            assert language in ("sh", "console", "ini"), f"mark the block of: {line}"
            parse(line)


@each(PAGES)
def test_commands_and_options_named_in_prose_exist(page):
    options = {
        words: {name for option in command.params for name in option.opts} | {"--help"}
        for words, command in commands()
    }
    for code in re.findall(r"`([^`]+)`", prose(page)):
        words, named = tuple(code.split()), set(re.findall(r"(?<!\S)--[\w-]+", code))
        if words[0] == "passby" and len(words) > 1 and words[1].isalpha():
            assert named <= (options.get(words[:3]) or options[words[:2]]), code
        elif code.startswith("--"):
            assert named <= set().union(*options.values()), code


def small_site(folder):
    return write_site(folder, "", nodes=2, site_id="site")[0]


def give_reports(folder):
    write_vehicle_csv(folder / "vehicles.csv", year_store(small_site(folder), 500, 1, MARCH_2_S))


def give_layout(folder):
    year_store(small_site(folder), 500, days=1)


def give_forecast(folder):
    year_store(small_site(folder), 500, days=1)
    hours = [datetime(2024, 6, 28, tzinfo=UTC) + timedelta(hours=hour) for hour in range(96)]
    for name, months in {"counts": (6, 7), "june": (6,), "july": (7,)}.items():
        rows = (f"{at},{100 + 10 * at.hour + at.day}\n" for at in hours if at.month in months)
        (folder / f"{name}.csv").write_text("time,count\n" + "".join(rows))


def give_congestion(folder):
    write_stills(folder / "stills", range(3))
    (folder / "now.jpg").write_bytes(encoded(road(4, seed=9)))
    (folder / "other-days.csv").write_text("path,label\nnow.jpg,free\n")


def give_survey(folder):
    for seed, name in enumerate(("am.wav", "pm.wav")):
        soundfile.write(folder / name, simulated_clip("car", seed)["microphone"], RATE_HZ)


def give_training(folder):
    for label in ("car", "bus"):
        (folder / "clips" / label).mkdir(parents=True)
        for seed in range(5):
            sound = simulated_clip(label, seed)["microphone"]
            soundfile.write(folder / "clips" / label / f"{seed}.wav", sound, RATE_HZ)
    shutil.copy(folder / "clips/car/0.wav", folder)
    (folder / "later.csv").write_text("path,label\n0.wav,car\n")


def give_tracks(folder):
    random = np.random.default_rng(1)
    rows = (
        f"{track},{frame},{10 * frame + random.normal()},{y + random.normal()},{label}\n"
        for track, (label, y) in enumerate([("near", 100), ("far", 140)] * 10)
        for frame in range(20)
    )
    table = "track,frame,x,y,label\n" + "".join(rows)
    for name in ("monday", "tuesday", "labelled"):
        (folder / f"{name}.csv").write_text(table)


def give_python(folder):
    give_training(folder)
    give_forecast(folder)


# The files that a page takes its reader to have.
GIVEN = {
    "congestion": give_congestion,
    "forecast": give_forecast,
    "layout": give_layout,
    "python": give_python,
    "reports": give_reports,
    "survey": give_survey,
    "tracks": give_tracks,
    "training": give_training,
}


@each([page for page in PAGES if blocks(page, "sh")])
def test_sh_blocks_and_then_python_blocks_run(page, tmp_path):
    script = "".join(blocks(page, "sh"))
    assert all(line.startswith("passby ") for line in script.splitlines())
    assert not REACHES_OUT.search(script)
    if give := GIVEN.get(page.stem):
        give(tmp_path)
    program = f'passby() {{ {shlex.join(PASSBY)} "$@"; }}\n'
    run = subprocess.run(
        ["sh", "-exc", program + script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    for written in re.findall(r"(?:--out|--html|--csv|--plot|>) (\S+)", script):
        assert (tmp_path / written).exists()
    if code := "".join(blocks(page, "python")):
        (tmp_path / "example.py").write_text(code)
        with_pandas = os.environ | {"PYTHONPATH": f"{ROOT}:{sys.prefix}/baseline"}
        subprocess.run([sys.executable, "example.py"], cwd=tmp_path, env=with_pandas, check=True)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each(PAGES)
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in ROOT.glob("docs/*.*") if f"(docs/{page.name})" not in readme] == []


def test_the_index_of_figures_leads_to_every_topic():
    linked = re.findall(r"\(figures/([\w.]+)\)", (ROOT / "docs/figures.md").read_text())
    assert sorted(linked) == sorted(page.name for page in ROOT.glob("docs/figures/*"))


@each([page for page in PAGES if blocks(page, "toml")])
def test_site_files_load(page):
    for text in blocks(page, "toml"):
        Site.model_validate({"id": "s", "nodes": [{"id": "n1"}]} | tomllib.loads(text))


def documented_keys():
    """Each table of the configuration page, as its keys with their defaults."""
    for section in prose(ROOT / "docs/configuration.md").split("\n#"):
        rows = re.findall(r"^\| (`.*?) \| (.*?) \| .+ \|$", section, re.M)
        yield {key: default for keys, default in rows for key in re.findall(r"`(\w+)`", keys)}


@pytest.mark.parametrize("section", Section.__subclasses__(), ids=lambda kind: kind.__name__)
def test_every_setting_is_documented_with_its_default(section):
    fields = {}
    for kind in (*section.__subclasses__(), section):  # a variant shares its parent's table
        fields |= kind.model_fields
    [table] = [keys for keys in documented_keys() if keys.keys() == fields.keys()]
    for key, default in table.items():
        assert (default == "required") == fields[key].is_required(), key
        if literal := re.fullmatch(r"`([^`]+)`", default):
            value = tomllib.loads(f"value = {literal[1]}")["value"]
            typed = TypeAdapter(fields[key].annotation).validate_python(value)
            assert typed == fields[key].default, key


def test_every_topic_is_documented_with_its_sender():
    page = (ROOT / "docs/messages.md").read_text()
    for kind in message_types():
        [row] = re.findall(
            rf"^\| `{kind.TOPIC.format(node='NODE')}` \| {kind.SENDER} .*", page, re.M
        )
        assert ("retained" in row) == kind.RETAINED, row
