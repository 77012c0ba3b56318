"""Instruction files, skills, custom commands and remembered rules."""

from contextlib import closing

import pytest

from pilotage.engine.commands import custom
from pilotage.engine.engine import Engine
from pilotage.engine.session.services import Extensions
from pilotage.memento.guidance import instructions
from pilotage.records import commands as c
from pilotage.records.errors import UsageError
from pilotage.records.policies import Tool

SKILL = (
    "---\nname: release\ndescription: >\n  Cuts a release:\n  tags it.\nallowed-tools: Bash\n---\nRead steps.md first."
)


@pytest.fixture(autouse=True)
def unchecked(user_settings, no_sandbox):
    user_settings("checks = []")


def remember(repo, rule, everywhere=False, mode="guided"):
    with closing(Engine()) as engine:
        return engine.submit(c.remembering(c.Start(repo.root, rule, options={"mode": mode}), everywhere))


def test_each_folder_gives_its_first_instruction_file_after_the_users_own(repo):
    repo.add({"../home/AGENTS.md": "Mine.", "../home/.claude/CLAUDE.md": "Borrowed.", "../outside.md": "Outside."})
    repo.add({"CLAUDE.md": "\ufeffRoot, @docs/style.md\r\n`@code.md` @../outside.md", "GEMINI.md": "Hidden."})
    repo.add({"docs/style.md": "Style. @../CLAUDE.md", "code.md": "Hidden.", "CLAUDE.local.md": "Local."})
    repo.add({"a/AGENTS.md": "A.", "a/CLAUDE.md": "Hidden.", "a/b/GEMINI.md": "B."})
    (repo.root / "a/b/c").mkdir()
    (repo.root / "a/b/c/CLAUDE.md").symlink_to(repo.root.parent / "outside.md")
    told = instructions(repo.workspace, ["a/b/c/x.py"], 100_000)
    places = [told.index(f":\n{each}") for each in ("Borrowed.", "Mine.", "Root", "Style.", "Local.", "A.", "B.")]
    assert places == sorted(places) and told.count("Root") == 1
    assert "Hidden." not in told and "Outside." not in told and "[not read: a/b/c/CLAUDE.md is outside" in told


def test_a_skill_costs_its_name_and_description_until_it_is_used(repo, model):
    repo.add(
        {".claude/skills/release/SKILL.md": SKILL.replace("\n", "\r\n"), ".claude/skills/release/steps.md": "Tag."}
    )
    repo["../home/skills/deploy/SKILL.md"] = "---\ndescription: Ships\ndisable-model-invocation: true\n---\nShip it."
    model.script(planner=['skill("release")', 'skill("release", "steps.md")', 'skill("deploy")', 'shell("git tag 1")'])
    assert repo.json("run", "Release it", "--auto").status["gate"]["kind"] == "command"
    first, second, third, fourth = model.prompts("planner")
    assert "- release: Cuts a release: tags it." in first and "Read steps.md" not in first and "Ships" not in first
    assert "Read steps.md first." in second and "Tag." not in second and "Tag." in third
    assert "Only the user starts this skill, with /deploy" in fourth and "Ship it." not in fourth
    assert "Did you mean release?" in repo.exec('skill("relase")').status["summary"]
    assert "outside the folder" in repo.exec('skill("deploy", "../../pilotage.toml")').status["summary"]
    repo["pilotage.toml"] = '[[policies]]\npath = "**/steps.md"\ndecision = "reject"'
    assert "A policy rejects" in repo.exec('skill("release", "steps.md")').status["summary"]


def test_a_custom_command_is_text_with_its_arguments_and_runs_nothing(repo):
    fix = "\ufeff---\r\nargument-hint: [number] [why]\r\n---\r\n# Mend $1\r\nAs $2, for $5.00: $ARGUMENTS !`touch ran`"
    repo.add(
        {".claude/commands/git/fix.md": fix, ".claude/commands/mine.md": "Theirs", "../home/commands/mine.md": "Mine"}
    )
    repo.add({".agents/skills/release/SKILL.md": SKILL, ".pilotage/commands/bad.md": b"\xff\xfeM\0"})
    listed = {each.name: each for each in custom.listed(repo.root)}
    assert list(listed) == ["bad", "git:fix", "mine", "release"] and listed["git:fix"].usage == "[number] [why]"
    message = custom.expand(repo.root, '/git:fix 412 "too $1 slow"')
    assert message.endswith('# Mend 412\nAs too $1 slow, for $5.00: 412 "too $1 slow" (run `touch ran` to see this)')
    repo[".claude/commands/sum.md"] = "Sum $1 by `awk '{print $2}'`."
    assert custom.expand(repo.root, "/sum").endswith("Sum  by `awk '{print $2}'`.")
    assert custom.expand(repo.root, "/mine").endswith("\nMine") and "ran" not in repo
    assert custom.expand(repo.root, "/release 2.0").startswith("/release 2.0\n")
    assert [custom.expand(repo.root, line) for line in ("/other", "/usr/bin is gone", message)] == [None] * 3
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        custom.expand(repo.root, "/bad")


def test_a_rule_joins_the_file_in_force_through_the_change_gate(repo):
    repo["CLAUDE.md"] = "# Rules\r\nBe kind."
    assert "+- No tabs" in remember(repo, "No tabs").gate.content and repo["CLAUDE.md"] == "# Rules\r\nBe kind."
    assert repo.approve().code == 0
    assert remember(repo, "Say café", mode="auto").status == "done"
    assert "has this rule already" in remember(repo, "- No tabs").summary
    assert repo.tree() == {"CLAUDE.md": "# Rules\r\nBe kind.\r\n\r\n- No tabs\r\n- Say café\r\n".encode()}
    assert "The rule is empty" in remember(repo, " ").summary


@pytest.mark.parametrize("mode", ["auto", "critic"])
def test_only_a_person_adds_a_rule_for_every_repository(repo, user_settings, mode):
    user_settings('[[policies]]\ndecision = "approve"')
    gate = remember(repo, "No tabs", everywhere=True, mode=mode).gate
    assert (gate.kind, gate.reviewer, "../home/AGENTS.md" in repo) == ("rule", "person", False)
    assert repo.approve().code == 0 and repo.tree() == {}
    assert instructions(repo.workspace, [], 10_000) == "From the user, for every repository:\n- No tabs"
    remember(repo, "No spaces", everywhere=True, mode=mode)
    repo.approve("--reject")
    assert repo["../home/AGENTS.md"] == "- No tabs\n"


def test_a_rare_tool_is_only_named_until_it_is_asked_for_and_can_be_called_all_the_same(repo, model):
    def added(name):
        def function(number: int, loud: bool = False) -> str:
            return name

        function.__name__, function.__doc__ = name, f"all about {name}"
        return Tool(function, reads_only=True)

    tools = (added("close_ticket"), *(added(f"wiki_{number}") for number in range(10)))
    with closing(Engine(extensions=Extensions(tools))) as engine:
        model.script(planner=["wiki_2('x')", "answer(wiki_1(1))"])
        assert engine.submit(c.Start(repo.root, "Mend it", options={"mode": "auto"})).summary == "wiki_1"
        model.script(planner="answer('')")
        engine.submit(c.Start(repo.root, "Auf localhost, dann das Ticket", options={"mode": "auto"}))
    plain, failed, cued = (request["system"] for request in model.requests if request["role"] == "planner")
    assert "Also: fetch(url), start_process(command), close_ticket(number), wiki_0(number)" in plain
    assert not any(each in plain for each in ("all about", "skill(", "stop_process"))
    assert "all about wiki_2" in failed
    assert all(each in cued for each in ("all about close_ticket", "waits till it is up", "stop_process(id)"))
