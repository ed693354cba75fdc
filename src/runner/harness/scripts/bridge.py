"""Asks the installed swebench or swesmith package for a row's scripts, or for its grade of a log.

Reads one JSON object and prints one. A row is only ever data here: its scripts run in a sandbox.
"""

import contextlib
import json
import shlex
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

Json = dict[str, Any]

NEW_FIELDS = ("image", "eval_script", "log_parser", "eval_type")
# A SWE-smith task has this time limit until its profile is known.
SMITH_SECONDS = 90


def harness(name: str) -> Any:
    return import_module(f"swebench.harness.{name}")


def version() -> str:
    return str(import_module("swebench").__version__)


def reads_scripts_from_rows() -> bool:
    return int(version().split(".")[0]) >= 5


def install(row: Json) -> str:
    wanted = "5.0.2" if all(field in row for field in NEW_FIELDS) else "4.1.0"
    return (
        f"run `python3 -m venv swebench-{wanted} && swebench-{wanted}/bin/pip install swebench=={wanted}`"
        f" and pass --swebench-python swebench-{wanted}/bin/python"
    )


def test_spec(row: Json) -> Any:
    if reads_scripts_from_rows():
        absent = ", ".join(field for field in NEW_FIELDS if field not in row)
        if absent:
            sys.exit(f"swebench {version()} needs {absent}, which the row lacks; {install(row)}")
        if row["log_parser"] not in harness("log_parsers").PARSER_REGISTRY:
            sys.exit(f"swebench {version()} has no log parser {row['log_parser']!r}; upgrade it, or mend the row")
        return harness("utils").make_test_spec(row)

    if row["version"] not in harness("constants").MAP_REPO_VERSION_TO_SPECS.get(row["repo"], {}):
        advice = install(row) if "eval_script" in row else "mend the row's repo and version"
        sys.exit(f"swebench {version()} has no scripts for {row['repo']} at version {row['version']!r}; {advice}")
    module = harness("test_spec.test_spec")
    # These two only serve to build images, and would download files that the row names.
    module.make_env_script_list = module.make_repo_script_list = lambda *_: []
    return module.make_test_spec(row)


def recipe(row: Json) -> Json:
    return {
        "grader": f"swebench {version()}",
        "script": test_spec(row).eval_script,
        "apply_commands": harness("run_evaluation").GIT_APPLY_CMDS,
        "starts_afresh": reads_scripts_from_rows(),
        "time_factor": 1,
        "ignores_row_script": "eval_script" in row and not reads_scripts_from_rows(),
    }


def grade(row: Json, log: str) -> Json:
    spec, grading = test_spec(row), harness("grading")
    prediction = {"instance_id": row["instance_id"], "model_name_or_path": "vaudit", "model_patch": ""}
    report = grading.get_eval_report(spec, prediction, log, True)[row["instance_id"]]
    groups = report.get("tests_status", {}).values()
    return {
        "resolved": report["resolved"],
        "log_is_usable": report["patch_successfully_applied"],
        "suspicion": report.get("infra_failure_reason"),
        "statuses": grading.get_logs_eval(spec, log)[0],
        "accepted": [test for group in groups for test in group["success"]],
    }


def smith_profile(row: Json) -> Any:
    """Gives what swesmith knows about the row's repository: its test command, log parser and time limit."""
    if not all(map(find_spec, ["swesmith", "swebench"])) or reads_scripts_from_rows():
        sys.exit(
            "the swesmith package is not installed beside swebench 4; run `python3 -m venv swesmith &&"
            " swesmith/bin/pip install swesmith==0.0.9 swebench==4.1.0` and pass --swebench-python swesmith/bin/python"
        )
    registry = import_module("swesmith.profiles").registry
    if row["repo"] not in registry:
        sys.exit(f"swesmith has no profile for {row['repo']}; install the version of swesmith that made the row")
    profile = registry.get(row["repo"])
    if row["instance_id"].rsplit(".", 1)[0] != profile.repo_name:
        sys.exit(f"swesmith needs the id {row['instance_id']} to be {profile.repo_name}.NAME; mend the row")
    return profile


def smith_recipe(row: Json) -> Json:
    profile, constants = smith_profile(row), import_module("swesmith.constants")
    test_files = [path for group in profile.get_test_files(row) for path in group]
    # The package writes its script only inside the function that drives Docker, so these lines repeat its steps.
    script = [
        "#!/bin/bash",
        "cd /testbed",
        f"git checkout -- {shlex.join(test_files)} >/dev/null 2>&1" if test_files else "",
        "set -uxo pipefail",
        f": '{constants.TEST_OUTPUT_START}'",
        profile.get_test_cmd(row)[0],
        f": '{constants.TEST_OUTPUT_END}'",
    ]
    return {
        "grader": f"swesmith {import_module('swesmith').__version__}",
        "script": "\n".join(script) + "\n",
        "apply_commands": constants.GIT_APPLY_CMDS,
        "starts_afresh": False,
        "time_factor": profile.timeout / SMITH_SECONDS,
        "ignores_row_script": False,
    }


def smith_grade(row: Json, log: str) -> Json:
    profile, grading = smith_profile(row), import_module("swesmith.harness.grading")
    try:
        output, is_usable = grading.read_test_output(log)
    except ValueError:
        # The log has its markers out of order, and the harness gives such a run no report.
        output, is_usable = "", False
    report = grading.get_eval_report({"model_patch": ""}, row, log) if is_usable else {"resolved": False}
    return {
        "resolved": report["resolved"],
        "log_is_usable": is_usable,
        "statuses": profile.log_parser(output) if is_usable else {},
        "accepted": [],
    }


def main() -> None:
    request = json.load(sys.stdin)
    row, log = request["row"], request["log"]
    is_smith = "image_name" in row
    if not is_smith and find_spec("swebench") is None:
        sys.exit(f"the swebench package is not installed; {install(row)}")
    with contextlib.redirect_stdout(sys.stderr):
        if log is None:
            answer = (smith_recipe if is_smith else recipe)(row)
        else:
            answer = (smith_grade if is_smith else grade)(row, log)
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
