"""The steps of action.yml: fetch, review and post. The first and the last have the token, and `review` has none.

A pull request reaches the disk only as git objects and as a patch. Nothing of it is checked out.
"""

import base64
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any, NoReturn
from urllib.error import HTTPError
from urllib.request import Request, urlopen

HAS_NEWS = "<!-- pilotage: new findings -->"
UNPROCESSABLE = 422
_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
_OPTIONS = {
    "BASE": "--base",
    "MODEL": "--model",
    "BUDGET": "--budget",
    "CRITERIA": "--criteria",
    "FAIL_ON": "--fail-on",
}
_PLAIN_DIFF = ("--binary", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv")


def fetch() -> None:
    base, head = pull_request()["base"]["sha"], pull_request()["head"]["sha"]
    if git("rev-parse", "--is-shallow-repository") == "true":
        fail("The checkout has no history. Give actions/checkout `fetch-depth: 0`.")
    login = base64.b64encode(f"x-access-token:{os.environ['GITHUB_TOKEN']}".encode()).decode()
    # The empty value takes away a header that the checkout left, since the server refuses two.
    key = f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
    settings = {"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_KEY_0": key, "GIT_CONFIG_VALUE_0": ""}
    settings |= {"GIT_CONFIG_KEY_1": key, "GIT_CONFIG_VALUE_1": f"Authorization: Basic {login}"}
    git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", base, head, env=settings)
    if is_from_fork() and holds_code_of(head, base):
        fail("The fork's code is checked out, where its settings and instructions would count. Check out the base.")
    start = git("merge-base", base, head)
    git("diff", *_PLAIN_DIFF, f"--output={folder() / 'change.patch'}", start, head)
    name = f"pilotage-review-{pull_request()['number']}"
    output({"base": start, "memory-name": name, "memory-run": run_with_memory(name)})


def is_from_fork() -> bool:
    head, base = (pull_request()[side]["repo"] or {} for side in ("head", "base"))
    return head.get("id") != base.get("id")


def holds_code_of(head: str, base: str) -> bool:
    """Whether the checkout has any of the pull request's own commits."""
    own = git("rev-list", head, f"^{base}").split()
    return own != git("rev-list", head, f"^{base}", "^HEAD").split()


def run_with_memory(name: str) -> str:
    """The latest run that kept one. A fork's own workflow can upload a file of that name too, and does not count."""
    for artifact in api(f"actions/artifacts?name={name}&per_page=100")["artifacts"]:
        run = artifact["workflow_run"]
        is_ours = run["head_repository_id"] == run["repository_id"]
        if not artifact["expired"] and (is_ours or api(f"actions/runs/{run['id']}")["event"] == "pull_request_target"):
            return str(run["id"])
    return ""


def review() -> None:
    memory, patch, request = (folder() / name for name in ("memory.json", "change.patch", "review.json"))
    if memory.exists() and pilotage("review-memory", "import", str(memory)).returncode:
        print("::warning::The memory could not be read, so all is reviewed anew.")
    request.write_text('{"body": ""}')
    if patch.stat().st_size:
        options = [f"{option}={os.environ[name]}" for name, option in _OPTIONS.items() if os.environ.get(name)]
        done = pilotage("review", f"--patch={patch}", "--format=github", *options)
        if not done.stdout:
            fail(f"The review did not finish (exit code {done.returncode}). The cause is above.")
        request.write_bytes(done.stdout)
        output({"failed": "true" if done.returncode else "false"})
    if pilotage("review-memory", "export", str(memory)).returncode:
        fail("The memory could not be exported. The cause is above.")


def post() -> None:
    request = json.loads((folder() / "review.json").read_text("utf-8"))
    if HAS_NEWS not in request["body"]:
        print("No finding is new, so nothing is posted.")
        return
    request["commit_id"], route = pull_request()["head"]["sha"], f"pulls/{pull_request()['number']}/reviews"
    try:
        api(route, request)
    except HTTPError as error:
        if error.code != UNPROCESSABLE or not request["comments"]:
            raise
        # GitHub shows no diff of a very large file, and one comment on it fails the whole review.
        print("::warning::GitHub refused a comment's place, so the findings are in the review's body.")
        told = [f"``{each['path'].replace('`', '')}:{each['line']}``\n\n{each['body']}" for each in request["comments"]]
        api(route, request | {"comments": [], "body": "\n\n".join([request["body"], *told])[:65_000]})


def pilotage(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    """What it says goes to the log with a prefix, so that no text of the pull request is a workflow command."""
    environment = {name: value for name, value in os.environ.items() if name not in _TOKENS}
    environment["PILOTAGE_HOME"] = str(folder() / "store")
    command = [sys.executable, "-I", "-m", "pilotage", *arguments]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    for line in done.stderr.decode("utf-8", "replace").splitlines():
        print(f"| {line.replace('##[', '## [')}")
    return done


def api(route: str, body: object = None) -> Any:
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{route}"
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = Request(url, None if body is None else json.dumps(body).encode(), headers)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    with urlopen(request, timeout=60) as response:
        return json.load(response)


def git(*arguments: str, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        ["git", *arguments], env=os.environ | (env or {}), capture_output=True, text=True, check=False
    )
    if done.returncode:
        fail(f"git {arguments[0]} failed: {done.stderr}")
    return done.stdout.strip()


@cache
def pull_request() -> Any:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_text("utf-8"))
    return event.get("pull_request") or fail("This action needs the event pull_request_target or pull_request.")


def folder() -> Path:
    (path := Path(os.environ["RUNNER_TEMP"], "pilotage")).mkdir(exist_ok=True)
    return path


def output(values: dict[str, str]) -> None:
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in values.items())


def fail(message: str) -> NoReturn:
    print(f"::error::{' '.join(message.split())}")
    sys.exit(1)


if __name__ == "__main__":
    try:
        {"fetch": fetch, "review": review, "post": post}[sys.argv[1]]()
    except HTTPError as error:
        needs = "The job needs the permissions `actions: read`, `contents: read` and `pull-requests: write`."
        fail(f"GitHub answered {error.code}: {error.read(500).decode('utf-8', 'replace')} {needs}")
    except OSError as error:
        fail(str(error))
