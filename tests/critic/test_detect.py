"""Which checks a touched file gets. Detection only reads, so empty files stand in for programs."""

import base64
import hashlib

import pytest

from pilotage.critic.detect import detect, language_of

PYTEST = "-m pytest -q --tb=short -p no:cacheprovider"
TESTED = {"pyproject.toml": "[tool.pytest.ini_options]\n", "tests/test_a.py": ""}
VENV = {".venv/bin/python": "", ".venv/bin/pytest": ""}
NPM = {"package.json": '{"scripts": {"test": "t"}}'}
GRADLE = "--no-daemon --console=plain --continue --no-build-cache"
IGNORED = {".gitignore": ".gradle/\n**/build/\n[Bb]in/\n[Oo]bj/\n"}
BUN_REPORT = '--reporter=junit --reporter-outfile="$CHECK_JUNIT"'
PHPUNIT = 'phpunit --do-not-cache-result --log-junit "$CHECK_JUNIT"'


@pytest.fixture(autouse=True)
def install(repo, tmp_path, monkeypatch):
    """The PATH holds only the programs that a test names."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HATCH_DATA_DIR", str(tmp_path / "hatch"))
    return lambda name: (tmp_path / "bin" / name).touch(0o755)


def labels_of(repo, files, touched="a.py", instead=None):
    return [check.label for check in detect(repo.add(files).root, [touched], instead or {})]


@pytest.mark.parametrize(
    ("files", "touched", "labels"),
    [
        ({"pom.xml": "<module>a b</module>", "a b/pom.xml": ""}, "a b/src/A.java", ["mvn -B -pl 'a b' -am test"]),
        ({"pom.xml": "", "mvnw": ""}, "src/A.java", ["./mvnw -B test"]),
        (
            {
                "package.json": '\ufeff{"scripts": {"test": "t"}}',
                "a/package.json": '{"scripts": {"typecheck": "t", "lint": "x --fix"}}',
            },
            "a/x.ts",
            ["npm run typecheck (in a)", "npm run test"],
        ),
        (
            {"package.json": "{}", "tsconfig.json": "{}", "node_modules/.bin/tsc": ""},
            "x.ts",
            ["node_modules/.bin/tsc --noEmit --pretty false"],
        ),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}'}, "x.js", []),
        ({"package.json": "not json"}, "x.js", []),
        (
            {"go.mod": "", "web/package.json": '{"scripts": {"test": "t"}}'},
            "web/embed.go",
            ["go vet ./...", "go test ./..."],
        ),
        ({"go.mod": "", "docs/Makefile": "html:\n"}, "docs/a.md", ["go vet ./...", "go test ./..."]),
        ({"manage.py": "", ".venv/bin/python": ""}, "app/x.py", [".venv/bin/python manage.py test --noinput"]),
        ({"a.py": ""}, "a.py", []),
        (NPM | {"Makefile": "test:\n"}, "a.swift", ["make test"]),
        (NPM | IGNORED | {"build.gradle": ""}, "src/A.java", [f"gradle {GRADLE} cleanTest test"]),
        (
            IGNORED | {"gradlew": "", "settings.gradle.kts": "", "a/b c/build.gradle.kts": ""},
            "a/b c/src/A.kt",
            [f"./gradlew {GRADLE} -p 'a/b c' cleanTest test"],
        ),
        (
            IGNORED | {"gradlew": "", "settings.gradle": "", "buildSrc/build.gradle": ""},
            "buildSrc/A.groovy",
            [f"./gradlew {GRADLE} cleanTest test"],
        ),
        (
            IGNORED | {"All.sln": '"src\\A\\A.csproj" "t\\T.csproj"', "src/A/A.csproj": "", "t/T.csproj": "xunit"},
            "src/A/A.cs",
            ["dotnet test All.sln"],
        ),
        (
            IGNORED | {"src/A/A.csproj": "", "tests/A.Tests/A.Tests.csproj": "../../src/A/A.csproj"},
            "src/A/A.cs",
            ["dotnet test A.Tests.csproj (in tests/A.Tests)"],
        ),
        ({"A.fsproj": ""}, "A.fs", ['dotnet build A.fsproj --artifacts-path "$TMPDIR/dotnet-build"']),
        ({".rspec": ""}, "lib/a.rb", ["rspec"]),
        ({"Gemfile": "gem 'rspec-rails'", "Gemfile.lock": ""}, "app/a.rb", ["bundle exec rspec"]),
        ({"Gemfile": "gem 'jekyll'"}, "a.rb", []),
        ({"phpunit.xml.dist": "", "vendor/bin/phpunit": ""}, "src/A.php", [f"vendor/bin/{PHPUNIT}"]),
        ({"composer.json": '"phpunit/phpunit"', "tests/ATest.php": ""}, "src/A.php", [f"{PHPUNIT} tests"]),
        ({"package.json": "{}", "bun.lock": "", "src/a.test.ts": ""}, "src/a.ts", [f"bun test {BUN_REPORT}"]),
        ({"package.json": '{"scripts": {"test": "bun test src"}}'}, "a.ts", [f"bun run test {BUN_REPORT}"]),
        (
            {"deno.json": "{}", "a_test.ts": ""},
            "a.ts",
            ["deno check --no-lock .", 'deno test --allow-all --no-lock --junit-path="$CHECK_JUNIT"'],
        ),
        (
            {"deno.jsonc": '// why\n{"lint": {}, "tasks": {"test": "deno test -R"}}', "deno.lock": ""},
            "a.ts",
            ["deno check .", "deno lint --compact", 'deno task test --junit-path="$CHECK_JUNIT"'],
        ),
        (NPM | {"deno.json": "{}"}, "a.ts", ["npm run test"]),
    ],
)
def test_the_checks_are_those_of_the_touched_package(repo, files, touched, labels):
    assert labels_of(repo, files, touched) == labels


@pytest.mark.parametrize(("text", "has_tests"), [("project(a)\ninclude(CTest)\n", True), ("PROJECT (a)\n", False)])
def test_cmake_builds_the_outermost_project_outside_the_repository(repo, text, has_tests):
    [check] = detect(repo.add({"CMakeLists.txt": text, "lib/CMakeLists.txt": "project(b)"}).root, ["lib/a.cpp"])
    assert (check.folder, '-B "$TMPDIR/' in check.command) == (".", True)
    assert ('--output-junit "$CHECK_JUNIT"' in check.command, check.essential) == (has_tests, has_tests)


def test_gradle_builds_outside_a_repository_that_does_not_ignore_its_folders(repo):
    [label] = labels_of(repo, {"build.gradle": ""}, "A.java")
    assert '--project-cache-dir "$TMPDIR/' in label and "layout.buildDirectory" in label


def test_files_and_checks_have_a_language(repo):
    names = ("a.pyi", "a.vue", "A.kt", "a.H", "a.swift", "a.sh", "a.md", "Makefile")
    assert list(map(language_of, names)) == ["python", "javascript", "jvm", "c", "swift", "", "", ""]

    repo.add(NPM | {"sub/Makefile": "test:\n"})
    assert [check.language for check in detect(repo.root, ["A.java", "sub/a.c"])] == ["javascript", ""]


def test_a_tool_that_is_not_installed_is_marked(repo, install):
    repo.add(VENV | TESTED | {"ruff.toml": "", "mypy.ini": ""})
    assert [check.missing for check in detect(repo.root, ["a.py"])] == ["ruff", "mypy", ""]

    install("ruff")
    repo[".venv/bin/mypy"] = ""
    assert [check.missing for check in detect(repo.root, ["a.py"])] == ["", "", ""]


@pytest.mark.parametrize(
    ("files", "instead", "labels"),
    [
        ({"package.json": "{}"}, {"package.json": NPM["package.json"].encode()}, ["npm run test"]),
        (NPM, {"package.json": None}, []),
        ({"pyproject.toml": "", "tests/deep/test_a.py": ""}, {"tests/deep/test_a.py": None}, []),
        ({"pyproject.toml": ""}, {"tests/test_a.py": b""}, ["python3 -m unittest discover -s tests"]),
        (IGNORED, {"Gone.csproj": b""}, ["dotnet build Gone.csproj"]),
    ],
)
def test_an_earlier_tree_has_its_own_checks(repo, files, instead, labels):
    assert labels_of(repo, files, "notes.md", instead) == labels


def test_uv_makes_a_temporary_environment_with_the_groups_that_hold_the_tests_tools(repo, install):
    install("uv")
    manifest = '[project.optional-dependencies]\ndocs = ["pytest-doc"]\ntest = ["pytest>=8"]\n'
    files = TESTED | {"pyproject.toml": manifest, "uv.lock": 'name = "pytest"'}

    assert labels_of(repo, files) == [f"uv run --frozen --isolated --extra test python {PYTEST}"]
    assert labels_of(repo, VENV) == [f".venv/bin/python {PYTEST}"]


@pytest.mark.parametrize(
    ("environment", "layout", "path"),
    [
        (".tox/py312", {"a/__init__.py": ""}, '"$PWD"'),
        (".nox/tests-3-12", {"src/space/a/__init__.py": ""}, '"$PWD/src":"$PWD"'),
        (".tox/py", {"setup.cfg": "package_dir =\n    =lib\n", "lib/a.py": ""}, '"$PWD/lib":"$PWD"'),
    ],
)
def test_the_working_tree_comes_before_the_copy_in_a_tox_or_nox_environment(repo, environment, layout, path):
    programs = {f"{folder}/bin/{name}": "" for folder in (environment, ".tox/docs") for name in ("python", "pytest")}
    assert labels_of(repo, TESTED | layout | programs) == [f"PYTHONPATH={path} {environment}/bin/python {PYTEST}"]


def test_hatchs_environment_for_this_very_folder_is_used(repo, tmp_path):
    key = base64.urlsafe_b64encode(hashlib.sha256(str(repo.root).encode()).digest()).decode()[:8]
    for folder in ("--------", key):
        repo.add({f"../hatch/env/virtual/a/{folder}/a/bin/{name}": "" for name in ("python", "pytest")})
    [label] = labels_of(repo, TESTED)
    assert f"{tmp_path}/hatch/env/virtual/a/{key}/a/bin/python" in label


@pytest.mark.parametrize(
    ("files", "is_parallel"),
    [
        ({"tox.ini": "commands = pytest -n auto"}, True),
        ({"Makefile": "test:\n\t$(PYTEST) \\\n\t  -n4\n"}, True),
        ({".github/workflows/ci.yml": "- run: pytest --numprocesses=logical"}, True),
        ({"noxfile.py": 'session.run(\n    "pytest",\n    "-n",\n    "auto",\n)'}, True),
        ({"Makefile": "# pytest -n auto\ntest:\n\tpytest -n 0\n\thead -n 20 log\n"}, False),
        ({}, False),
    ],
)
def test_pytest_runs_in_parallel_only_where_the_project_does_so_and_has_xdist(repo, files, is_parallel):
    assert not labels_of(repo, TESTED | VENV | files)[0].endswith("-n auto")
    [label] = labels_of(repo, {".venv/lib/python3.12/site-packages/xdist/__init__.py": ""})
    assert label.endswith("-n auto") == is_parallel
