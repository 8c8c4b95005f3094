import json

import pytest
from click.testing import CliRunner
from modes_cli.cli import commands

LIST = "grasp,x,y,nx,ny,mu\n[red]a,20,0,-1,0,0.5\n[red]a,-20,0,1,0,0.5\nb,0,0,0,1,0.5\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    (tmp_path / "list.csv").write_text(LIST)
    return lambda words: CliRunner().invoke(commands, words.split(), catch_exceptions=False)


def test_from_a_list_to_a_clamp_force(run, tmp_path):
    screened = run("screen list.csv -o ranked.csv --length-unit mm --mass 1")
    assert screened.stdout.startswith("1 of 2") and "[red]a" in screened.stdout
    words = "grasp list.csv --grasp [red]a --length-unit mm --mass 1"
    assert run(words).stdout.startswith("MAY SLIP")
    assert run(words + " --preload 9.7").stdout.startswith("DOES NOT HOLD")
    assert run(words + " --preload 9.9 --plot a.svg").stdout.startswith("HOLDS")
    assert "HOLDS" in (tmp_path / "a.svg").read_text()


def test_a_bad_input_stops_no_other(run):
    done = run("grasp list.csv wedged_rod --json")
    bad, good = map(json.loads, done.stdout.splitlines())
    assert (done.exit_code, good["hold"]) == (2, "can_hold") and "several grasps" in bad["error"]


def test_list_options_are_not_silently_dropped_for_a_case(run):
    done = run("grasp wedged_rod --friction 0")
    assert done.exit_code == 2 and "--friction is for a contact list" in done.stderr


def test_a_pad_is_summed(run):
    assert "jaw 44.43 N" in run("grasp grasp_jaws").stdout


def test_fingertip(run, tmp_path):
    done = run("fingertip --cells 32 --plot tip.svg")
    assert "fingertip = { c = 0.001" in done.stdout
    assert "Von Mises" in (tmp_path / "tip.svg").read_text()
