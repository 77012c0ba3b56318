"""A store of each format opens whole. Each archive holds the `home` that a release wrote, and what it then printed."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from pilotage.store import migrations
from pilotage.tools.secrets import Secrets

FORMATS = Path(__file__).with_name("formats")


def is_within(old, new):
    """Later releases may add fields."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize("number", range(1, len(migrations.MIGRATIONS) + 1))
def test_a_store_shows_what_it_showed_when_it_was_written(repo, tmp_path, number):
    with tarfile.open(FORMATS / f"{number}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    printed = json.loads((tmp_path / "printed.json").read_text())

    assert len(printed) > 10
    for command, lines in printed.items():
        assert is_within(lines, repo.json(*command.split()).lines), command


def test_a_paused_run_with_names_in_its_masks_gets_its_secrets_back(repo, tmp_path, monkeypatch):
    """The log is rewritten as it was stored before masks were keyed, when no value was kept."""
    values = "Q1k0X1k1Z1k2J1k3", "Q2v0X2v1Z2v2J2v3", "Q3w0X3w1Z3w2J3w3"
    monkeypatch.setenv("DEPLOY_TOKEN", values[0])
    repo.add({".env": f"DB_PASSWORD={values[1]}\n", "web/.env": f"DB_PASSWORD={values[2]}\n"})
    plan = f'write("a", "1")\nreplace(read("web/.env"), "={values[2]}", "=\'{values[2]}\'")'
    check = f"echo {values[0]} {values[1]} > ../checked"
    assert repo.exec(plan, "--manual", "--check", check).code == 3
    secrets = Secrets(repo.workspace)
    with closing(sqlite3.connect(tmp_path / "home/pilotage.db")) as store, store:
        store.execute("UPDATE events SET data = json_remove(data, '$.keyed_masks')")
        secrets.scan()
        for value, name in zip(values, ("DEPLOY_TOKEN", "DB_PASSWORD", "DB_PASSWORD #2"), strict=True):
            store.execute("UPDATE events SET data = replace(data, ?, ?)", (secrets.mask(value), f"[secret:{name}]"))
    for file in (tmp_path / "home").glob("trees/*/secrets"):
        file.unlink()

    outcomes = repo.approve(), repo.approve()

    assert (outcomes[-1].code, repo["web/.env"]) == (0, f"DB_PASSWORD='{values[2]}'\n")
    assert repo["../checked"].split() == list(values[:2])
    assert not any(value in outcome.out for value in values for outcome in outcomes)


def test_a_run_that_was_paused_in_format_1_goes_on_with_its_recorded_results(repo, tmp_path):
    plan = """
        got = read("a.py"), search("old"), files("*.txt"), shell("echo ran >> log; echo said"), rename_symbol("old", "new")
        write("told", f"{got[0].text}{got[1][0].path} {got[2]} {got[3].output}{got[4].summary[:7]} {ask('Well?')}")
    """
    paused = repo.add({"a.py": "old = 'é'\n", "b.txt": ""}).exec(plan, "--auto", "--allow", "*")
    with closing(sqlite3.connect(tmp_path / "home/pilotage.db")) as store, store:
        store.execute("UPDATE events SET data = json_remove(data, '$.result_type', '$.told')")
        store.execute("PRAGMA user_version = 1")

    assert repo.json("show").of("tool_called") == paused.of("tool_called")
    assert repo.approve("--text", "yes").code == 5
    assert (repo["told"], repo["log"]) == ("old = 'é'\na.py ['b.txt'] said\nRenamed yes", "ran\n")
