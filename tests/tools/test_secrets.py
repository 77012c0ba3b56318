"""Secrets stay out of prompts and logs, and masks out of files. Every value here is made up."""

import json
import re
import sys
from contextlib import closing

import pytest

from pilotage.bridges.mcp_server import Tools
from pilotage.engine.engine import Engine
from pilotage.interactive.history import PrivateHistory
from pilotage.records.commands import Answer
from pilotage.records.errors import ToolError
from pilotage.tools.secrets import Secrets, finder

MASK = r"\[secret:[0-9a-f]{8}\]"
TOKEN = "tok_4f9a8b7c6d5e4f3a2b1c0d9e"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSj"


def made_up(number, length=20):
    """A value that reads as random. No eight characters of it are in the value of another number."""
    return "".join(f"{'QXZJ'[at % 4]}{number % 10}{'kvwx'[number // 10]}{at}" for at in range(length // 4 + 1))[:length]


PASSWORD = made_up(0)
SETTINGS = f'DEBUG = True\nDB_PASSWORD = "{PASSWORD}"\nPORT = 80\n'


def leaked(values, text):
    return [value for value in values if any(value[at : at + 10] in text for at in range(len(value) - 9))]


def in_another_process(repo, *arguments):
    process = repo.spawn(*arguments)
    out, err = process.communicate(timeout=120)
    assert process.returncode in (0, 3, 5), out + err
    return out


def logged(repo):
    store = repo.root.parent / "home"
    return b"".join(file.read_bytes() for file in [*store.glob("pilotage.db*"), *store.glob("texts/*")]).decode(
        "latin1"
    )


@pytest.mark.parametrize(
    "line", [f"API_TOKEN={TOKEN}", f'\ufeffexport API_TOKEN="{TOKEN}" # mine\r', f"DB=postgres://me:{TOKEN}@db/x"]
)
@pytest.mark.parametrize("ignored", [False, True])
def test_a_token_is_in_no_prompt_and_no_log(repo, model, line, ignored):
    repo.add({".env": f"{line}\n", ".gitignore": ".env" * ignored, "copy.py": f'T = "{TOKEN}"\n'})
    plan = """
memento(search("tok_"), "found")
print(read(".env").text, read("copy.py").text.upper(), shell("cat .env").output)
write("new", "x")
"""
    model.script(planner=[plan, 'answer("no", done=False)'])

    outcome = repo.json(
        "run", f"Is {TOKEN} in .env?", "--auto", "--allow", "cat *", "--check", "cat .env; test ! -e new"
    )

    everything = f"{model.requests} {outcome.out} {repo.cli('log').out} {repo.cli('show').out} {logged(repo)}"
    assert (TOKEN[4:14] in everything.lower(), "[secret:" in model.prompts("planner")[1]) == (False, True)


def test_secrets_of_the_environment_and_of_key_files_are_masked(repo, monkeypatch, no_sandbox):
    monkeypatch.setenv("DEPLOY_TOKEN", TOKEN)
    repo["keys/server.pem"] = f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n-----END PRIVATE KEY-----\n"

    printed = repo.printed('print(shell("env").output, read("keys/server.pem", 2, 2).text)', "--auto", "--allow", "env")

    assert re.search(f"DEPLOY_TOKEN={MASK}", printed)
    assert [secret in printed + logged(repo) for secret in (TOKEN, KEY_LINE)] == [False, False]


def test_a_mask_is_never_written_into_a_file(repo):
    repo[".env"] = f"API_TOKEN={TOKEN}\n"

    assert repo.exec('write(".env", read(".env").text.strip() + "\\nDEBUG=1\\n")').code == 5
    assert repo[".env"] == f"API_TOKEN={TOKEN}\nDEBUG=1\n"
    for plan in ('write("copy", read(".env").text)', "shell(f\"echo '{read('.env').text}' > copy\")"):
        assert (repo.exec(plan, "--auto", "--allow", "*").code, "copy" in repo) == (1, False)


def test_an_everyday_word_that_is_a_password_is_masked_only_where_it_is_one(repo):
    repo.add({".env": "DB_PASSWORD=postgres\nPORT=8080\n", "a.py": "import postgres\n"})
    printed = repo.printed('print(read(".env").text, read("a.py").text)')
    assert re.sub(MASK, "?", printed).split() == ["DB_PASSWORD=?", "PORT=8080", "import", "postgres"]


def test_a_path_in_a_variable_named_like_a_secret_is_none(repo, monkeypatch):
    monkeypatch.setenv("TOKEN_STORE", str(repo.root))
    assert repo.printed(f"print({str(repo.root)!r})") == str(repo.root)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".netrc", "machine h login u password {}"),
        ("credentials.json", '{{"n": 1, "api_key": "{}"}}'),
        (".pypirc", "[a]\npassword: {}"),
        (".env", "URL=postgres://u:p@{}@db/x"),
    ],
)
def test_the_usual_forms_of_credential_files_are_masked(repo, name, text):
    repo[name] = text.format("made4up9value")
    assert "made4up" not in repo.printed(f'print(read("{name}").text)')


def test_secrets_in_ordinary_files_and_in_a_remote_reach_no_prompt_log_or_commit(repo, model, committer):
    signing, github = made_up(1, 48), "gh" + "p_" + made_up(2, 36)
    aws, others = "AK" + "IA" + "MADEUP2345MADEUP", [made_up(number) for number in range(3, 10)]
    files = {
        "settings.py": f'SECRET_KEY = "{signing}"\nID = "{aws}"\nHUB = "{github}"\nDB = "postgres://app:{others[0]}@db"\n',
        "config.yml": f"mail:\n  password: {others[1]}\n",
        "compose.yml": f"services:\n  db:\n    environment:\n      - POSTGRES_PASSWORD={others[2]}\n",
        "main.tf": f'variable "db_password" {{\n  default = "{others[3]}"\n}}\n',
        "kubeconfig": f"users:\n- user:\n    token: {others[4]}\n    client-key-data: {others[5]}\n",
    }
    repo.add(files).commit()
    repo.git("remote", "add", "origin", f"https://me:{others[6]}@git.example.invalid/x.git")
    look = 'memento([shell("git remote -v; git grep -n .").output, [read(path) for path in files()]])'
    model.script(
        planner=[look, 'set_coding_goal("Add a line.")'],
        coder=":e settings.py\n:4a\nDEBUG = False\n.",
        summarizer=f"solved: yes\nacceptable: yes\nsummary: Add DEBUG below {github} and {others[0]}",
    )

    outcome = repo.json("run", "Turn DEBUG off", "--auto", "--allow", "git *", "--check", "cat settings.py", "--commit")

    message = repo.git("log", "-1", "--format=%B")
    assert "[secret:" in message
    assert repo["settings.py"] == files["settings.py"] + "DEBUG = False\n"
    everything = f"{model.requests} {outcome.out} {repo.cli('show').out} {logged(repo)} {message}"
    assert leaked([signing, github, aws, *others], everything) == []


def test_everyday_values_of_an_env_file_are_left_alone_and_can_be_edited_and_renamed(repo, model):
    repo[".env"] = "CACHE_KEY=user_id\nKEY_ALGORITHM=sha256\nMODEL=Qwen2.5-Coder-32B-Instruct-Q4_K_M\n"
    repo["a.py"] = 'def user_id():\n    return "sha256", "Qwen2.5-Coder-32B-Instruct-Q4_K_M"\n'
    plan = 'write("b.py", "USED = \'sha256\'\\n")\nrename_symbol("a.py:user_id", "account_id")'
    model.script(planner=['memento([read("a.py"), read(".env")])', plan])

    outcome = repo.json("run", "Rename user_id, and note that sha256 is used", "--auto")

    assert "[secret:" not in f"{model.requests} {outcome.out}"
    assert (repo["a.py"].split("(")[0], repo["b.py"]) == ("def account_id", "USED = 'sha256'\n")


@pytest.mark.parametrize(
    "text",
    [
        "password = self.cleaned_data['password1']",
        "token = tokens[0]; api_key=settings.API_KEY_V2",
        'PASSWORD = "${DB_PASSWORD}"  # or postgres://user:password@host',
        '{"password": "Contraseña", "cache_key": "a1b2c3d4e5f6a7b8c9d0e1f2"}',
        "POSTGRES_PASSWORD: postgres",
        '{"password": form.password, "username": "joe1234567890"}',
        "function sign(secret: Uint8Array, token: OAuth2Token, password: Tls13Secret) {}",
        "class Keys:\n    secret: Base64String\n    token: OAuth2Token\n    PASSWORD: Optional[str]",
        "['password' => 'required|min:8', 'secret' => '^[a-z]{8,}$', 'password' => '#password-input']",
        '{"password": "must be at least 8 characters", "secret": "Clave de acceso"}; t.pass("all went well")',
        'ERROR_BAD_PASSWORD = "Try again later"; PASSWORD_HASHER = "argon2id"; PASSWORD_RESET_TIMEOUT = 259200',
        'DB_PASSWORD="$DB_PASS_2"; password: "$dbPassword"; RESET_PASSWORD = "reset"',
        'connect("localhost", "shop_2024", "utf8mb4_bin"); docker run -p 127.0.0.1:8080:80',
        'CASES = [("normalize_password", "src/rfc3986/normalizers.py")]',
        "commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b fixes the token refresh",
        'HEAD = "-----BEGIN PRIVATE KEY-----"' + "\n# a line" * 30 + '\nSUM = "3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d"',
    ],
)
def test_code_and_examples_are_not_masked(repo, text):
    assert Secrets(repo.workspace).mask(text) == text


def test_a_password_with_a_quotation_mark_near_its_start_is_masked_whole(repo):
    assert re.sub(MASK, "?", Secrets(repo.workspace).mask("password = 'Zq8\"xK2vLp91'")) == "password = '?'"


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ('DB_PASSWORD_PROD = "{}"', "myDogRex2019"),
        ('smtpPasswordBilling: "{}"', "myDogRex2019"),
        ("API_TOKEN_STAGING={}", "k7Qp2xV9mZ4w"),
        ("      POSTGRES_PASSWORD: {}", "myDogRex2019"),
        ("  password: {}", "myDogRex2019"),
        ("POSTGRES_PASSWORD: {}  # ours", "my dog is Rex"),
        ("passphrase = '{}'", "correct horse battery staple"),
        ('ADMIN_PASSWORD = "{}"', "$uperman2019"),
        ('ADMIN_PASSWORD = "{}"', "sunshine"),
        ('dial(password="{}")', "sunshine"),
        ('{{"password": "{}"}}', "83749201"),
        ("secret = '{}'", 'k7#Qp2"xV9mZ'),
        ("token <- '{}'", "k7Qp2xV9mZ4w"),
        ("<name>db.password</name>\n<value>{}</value>", "myDogRex2019"),
        ("https://{}@errors.example.invalid/1", "3f2a9c1d8e7b6a5f4c3d2e1f"),
        ("sshpass -p '{}' ssh host", "myDogRex2019"),
        ("ftp.login('me', '{}')", "myDogRex2019"),
        ('db_password: str = Field(default="{}")', "myDogRex2019"),
        ('let token = env::var("API_TOKEN").unwrap_or("{}");', "k7Qp2xV9mZ4w"),
        ("api_keys:\n  - {}\n", "k7Qp2xV9mZ4w"),
        ("<AdminPassword>\n  <Value>{}</Value>", "myDogRex2019"),
        ("password: {}", "zzUjxmAcKWLNL"),
        ("The password for staging is {}.", "myDogRex2019"),
    ],
)
def test_a_value_is_masked_whole_where_its_name_or_phrase_gives_it_away(repo, form, value):
    assert re.sub(MASK, "?", Secrets(repo.workspace).mask(form.format(value))) == form.format("?")


def test_a_bare_value_in_a_file_of_settings_is_no_code(repo):
    settings = "a:\n  password: myDogRex\nb:\n  password: correct horse battery\n"
    repo.add({"db.yml": settings, "locales/de.yml": "password: Kennwort\n", "a.env": "A_PASSWORD=$uperman2019\n"})
    printed = repo.printed("print([read(path).text for path in files()])")
    assert (len(re.findall(MASK, printed)), "Kennwort" in printed) == (3, True)


def test_values_that_could_make_a_pattern_backtrack_for_ever_are_judged(repo):
    text = f'password="a{",aa=b" * 60}|"\nPASSWORD_X_Y="{"ab_" * 60}!"\npassword="{PASSWORD}"'
    assert PASSWORD not in Secrets(repo.workspace).mask(text)


def test_what_may_be_a_type_is_masked_nowhere_but_after_the_name(repo):
    assert Secrets(repo.workspace).mask("secret: Web5Signer\nnew Web5Signer()").endswith("new Web5Signer()")


def test_a_certificate_that_repeats_a_part_of_a_private_key_is_not_masked(repo):
    certificate = f"-----BEGIN CERTIFICATE-----\nAAAA{KEY_LINE[4:]}\n-----END CERTIFICATE-----"
    masked = Secrets(repo.workspace).mask(f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n-----END\n{certificate}")
    assert (KEY_LINE in masked, certificate in masked) == (False, True)


def test_a_name_that_stands_for_a_password_in_an_address_is_not_masked_in_code(repo):
    masked = Secrets(repo.workspace).mask("db://login_name:login_passphrase@host\nlogin_passphrase = None")
    assert masked.endswith("\nlogin_passphrase = None")


def test_a_value_stays_masked_without_its_place_when_cut_and_in_another_process(repo):
    value = made_up(1, 60)
    repo["deploy.yml"] = f"- name: API_TOKEN\n  value: {value}\n"
    assert re.fullmatch(f"value: {MASK}", repo.printed('print(search("value")[0].text)'))

    plan = repo.plan('print(shell("tail -n1 deploy.yml | cut -c10-40; tail -n1 deploy.yml | cut -c25-55").output)')
    printed = in_another_process(repo, "exec", plan, "--auto", "--allow", "*")

    assert ("[secret:" in printed, leaked([value], printed + logged(repo))) == (True, [])


def test_a_deep_credential_file_and_a_file_that_a_command_names_are_known_before_it_prints_from_them(repo):
    repo.add({"a/b/c/d/.env": f"ANYTHING={PASSWORD}\n", ".gitignore": ".env\n", "my db.sh": f"PASSWORD={made_up(1)}"})
    plan = """print(shell("cut -d= -f2 a/b/*/d/.env 'my db.sh'").output)"""
    assert re.fullmatch(f"{MASK}\n{MASK}", repo.printed(plan, "--auto", "--allow", "*"))


@pytest.mark.parametrize(
    "script", [':2s/"MASK"/str("MASK")/', ':2c "DB_PASSWORD = "MASK\nDB_PASSWORD = str("MASK")\n.']
)
def test_the_coder_can_edit_a_masked_line(repo, model, script):
    repo["settings.py"] = SETTINGS
    model.script(
        planner='memento(read("settings.py"))\nset_coding_goal("Wrap it.")',
        coder=lambda prompt: ":e settings.py\n" + script.replace("MASK", re.search(MASK, prompt)[0]),
    )
    repo.json("run", "Wrap the password", "--auto")
    assert repo["settings.py"] == SETTINGS.replace(f'"{PASSWORD}"', f'str("{PASSWORD}")')


def test_a_mask_in_a_plan_turns_back_in_the_process_that_goes_on_from_the_gate(repo, model):
    repo["settings.py"] = SETTINGS
    model.script(
        planner=[
            'memento(read("settings.py"))',
            lambda prompt: f'write("settings.py", "PW = {re.search(MASK, prompt)[0]!r}\\n")',
        ]
    )
    repo.json("run", "Shorten the settings", "--manual")
    for _ in range(3):  # two plans and a change
        assert repo.cli("answer", "--approve").code == 0
        in_another_process(repo, "resume")
    assert repo["settings.py"] == f"PW = '{PASSWORD}'\n"


def test_a_paused_plan_goes_on_though_a_value_that_it_has_written_is_found_to_be_a_secret(repo):
    repo["a"] = PASSWORD
    repo.exec('write("a", read("a").text + "!")\nwrite("b", "x")', "--manual")
    repo.approve()
    repo[".env"] = f"API_TOKEN={PASSWORD}\n"
    repo.approve()
    assert (repo["a"].strip(), repo["b"]) == (f"{PASSWORD}!", "x")


@pytest.mark.parametrize("whole", [False, True])
def test_a_change_beside_a_secret_is_edited_with_the_mask_of_its_diff(repo, whole):
    repo["settings.py"] = SETTINGS
    outcome = repo.exec('replace(read("settings.py"), "80", "81")', "--manual")
    run, mask = outcome.status["run"], re.search(MASK, outcome.of("gate_opened")[0]["content"])[0]

    with closing(Engine()) as engine:
        text = engine.proposed_files(run)["settings.py"].decode() if whole else engine.hunk_texts(run)[0]
        assert text == SETTINGS.replace(PASSWORD, mask).replace("PORT = 80", "PORT = 81")
        text = text.replace("PORT = 81", "PORT = 82")
        edit = {"files": {"settings.py": text.encode()}} if whole else {"hunk_texts": {1: text}}
        engine.submit(Answer(run, approved=True, **edit))
    in_another_process(repo, "resume")

    assert repo["settings.py"] == SETTINGS.replace("PORT = 80", "PORT = 82")


def test_a_mask_that_stands_for_nothing_known_is_not_written(repo):
    assert (repo.exec('write("a.txt", "[secret:0123abcd]")').code, "a.txt" in repo) == (1, False)


def test_code_that_looks_like_a_mask_is_written(repo):
    text = "rows[secret:end]; sign([secret: secret]); scopes: [secret:read]"
    repo.exec(f'write("a.txt", {text!r})')
    assert repo["a.txt"] == text


def test_no_handling_of_text_in_a_plan_damages_a_mask(repo):
    line, odd = f'secret = "{PASSWORD}"', '"\U00108000 \\udbe0\\udc01"'
    repo.add(dict.fromkeys("abcde", line) | {"f": f'{{"secret": "{PASSWORD}"}}', "g": odd})
    mask = Secrets(repo.workspace).mask(line)[10:-1]
    plan = f"""import json, re
write("a", read("a").text.replace("secret", "token"))
write("b", read("b").text.upper())
write("c", read("c").text[:14])
write("d", re.sub("[0-9:]", "", read("d").text) + repr(read("d").text))
write("e", re.sub(r"{re.escape(mask)}", "x", read("e").text))
write("f", json.dumps([json.dumps(json.loads(read("f").text))]))
write("g", read("g").text * 2)
print(read("a").text, "{mask}" in read("a").text)
"""
    assert repo.printed(plan) == f'token = "{mask}" True'
    assert [repo[name].strip().replace(PASSWORD, "?") for name in "abcde"] == [
        'token = "?"',
        'SECRET = "?"',
        'secret = "?"',
        """secret = "?"'secret = "?"\'""",
        'secret = "x"',
    ]
    assert (json.loads(json.loads(repo["f"])[0]), repo["g"]) == ({"secret": PASSWORD}, odd * 2)


def test_a_mask_that_was_retyped_wrongly_is_not_written(repo):
    workspace = repo.add({"settings.py": SETTINGS}).workspace
    secrets = Secrets(workspace)
    [mask] = re.findall(MASK, secrets.mask(SETTINGS))
    for damaged in (mask.replace("secret", "token"), mask.upper(), mask[:13], mask[1:-1], mask[:9] + mask[10:]):
        text = SETTINGS.replace(PASSWORD, damaged).encode()
        with pytest.raises(ToolError, match="Copy a mask exactly"):
            secrets.restored((workspace.changed_to("settings.py", workspace.version("settings.py"), text),))


def test_a_password_that_the_model_makes_up_is_shown_and_written_as_it_is(repo, model):
    model.script(planner=f"write('test_a.py', 'password = \"{PASSWORD}\"')")
    outcome = repo.json("run", "Add a test", "--auto")
    assert (repo["test_a.py"], "[secret:" in outcome.out) == (f'password = "{PASSWORD}"', False)


def test_a_secret_in_the_task_is_masked_and_can_still_be_put_where_the_person_wants_it(repo, model):
    model.script(planner=lambda prompt: f"write('a.ini', '{re.search(MASK, prompt)[0]}')")
    repo.json("run", f"Save password={PASSWORD} in a.ini", "--auto")
    assert (repo["a.ini"], leaked([PASSWORD], f"{model.requests} {logged(repo)}")) == (PASSWORD, [])


def test_a_check_that_holds_a_secret_runs_with_it_in_another_process(repo):
    repo["expected"] = PASSWORD
    check = f'export DB_PASSWORD={PASSWORD}; test "$DB_PASSWORD" = "$(cat expected)"'
    repo.exec('write("a.txt", "x")', "--manual", "--check", check)
    repo.cli("answer", "--approve")
    status = json.loads(in_another_process(repo, "--json", "resume").splitlines()[-1])
    assert (status["status"], leaked([PASSWORD], logged(repo))) == ("done", [])


def test_a_test_keeps_its_identity_when_a_secret_in_its_name_is_found_between_two_trials(repo):
    repo["limit.py"] = "LIMIT = 1\n"
    repo["test_a.py"] = (
        f"import pytest\nfrom limit import LIMIT\n\n@pytest.mark.parametrize('word', ['{PASSWORD}'])\n"
        "def test_old_failure(word):\n    assert False, ('password=' if LIMIT == 1 else '') + word\n\n"
        "def test_limit():\n    assert LIMIT\n"
    )
    outcome = repo.exec('write("limit.py", "LIMIT = 2\\n")', "--auto", "--check", f"{sys.executable} -m pytest")
    assert outcome.status["status"] == "done"


def test_masked_json_stays_json(repo, monkeypatch):
    monkeypatch.setenv("PIN_PASSWORD", "73914682")
    monkeypatch.setenv("ODD_TOKEN", 'n4"Q\\x9z7Kw')
    secrets, inner = Secrets(repo.workspace), json.dumps({"password": PASSWORD})
    data = {"PIN_PASSWORD": 73914682, "odd": 'n4"Q\\x9z7Kw', "inner": inner, "lines": f"a\n{PASSWORD}\n", "n": 1}

    masked = json.loads(re.sub(MASK, "?", secrets.mask(json.dumps(data))))

    assert masked == {"PIN_PASSWORD": "?", "odd": "?", "inner": '{"password": "?"}', "lines": "a\n?\n", "n": 1}


def test_a_review_and_the_texts_for_editors_and_other_assistants_are_masked(repo, model):
    repo.add({"db.py": f'def connect():\n    return dial(password="{PASSWORD}")\n'}).commit()
    model.script(reviewer="none")
    with closing(Tools(repo.root)) as tools:
        shown = tools.find_definition("connect") + tools.rename_symbol("db.py:connect", "open_db", preview=True)
    run = repo.exec('replace(read("db.py"), "dial", "call")').status["run"]
    with closing(Engine()) as engine:
        shown += str(engine.file_texts(run, engine.state(run).changes[0]))
    shown += repo.json("review").out + str(model.requests)

    assert (len(re.findall(MASK, shown)) >= 6, leaked([PASSWORD], shown)) == (True, [])


def test_found_values_are_private_and_go_with_the_last_run(repo):
    repo.add({"settings.py": SETTINGS, ".env": f"API_TOKEN={TOKEN}\n"}).exec('print(read("settings.py").text)')
    [vault] = (repo.root.parent / "home").glob("trees/*/secrets")
    assert (vault.stat().st_mode & 0o777, TOKEN in vault.read_text()) == (0o600, False)

    repo.cli("prune", "--days", "0")

    assert not vault.exists()


def test_find_prints_no_secret(repo):
    repo["settings.py"] = SETTINGS
    assert re.fullmatch(f'DB_PASSWORD = "{MASK}"', repo.json("find", "DB_PASSWORD").lines[0]["text"])


def test_a_secret_typed_at_the_prompt_is_stored_as_a_mask_that_turns_back_when_recalled(repo, tmp_path):
    PrivateHistory(tmp_path / "history", lambda: repo.workspace).store_string(f'set password = "{PASSWORD}"')
    [mask] = re.findall(MASK, stored := (tmp_path / "history").read_text())
    repo.exec(f'write("a", "{mask}")')
    assert (leaked([PASSWORD], stored), repo["a"]) == ([], PASSWORD)


def test_a_credential_file_that_appears_between_two_commands_is_found(repo, monkeypatch):
    monkeypatch.setattr(finder, "UNSETTLED_NANOSECONDS", 0)
    secrets = Secrets(repo.add({"a/b/c/code.py": "", "a/b/target/code.py": ""}).workspace)
    secrets.scan()
    repo.add({"a/b/c/d/.env": f"ONE={made_up(1)}\n", "a/b/target/.env": f"OTHER={made_up(2)}\n"})
    secrets.scan()
    assert re.fullmatch(f"{MASK} {MASK}", secrets.mask(f"{made_up(1)} {made_up(2)}"))
