"""Asks the installed swebench package for a row's scripts, or for its grade of a log.

Reads one JSON object and prints one. A row is only ever data here: its scripts run in a sandbox.
"""

import contextlib
import json
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

Json = dict[str, Any]

NEW_FIELDS = ("image", "eval_script", "log_parser", "eval_type")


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
        "version": version(),
        "script": test_spec(row).eval_script,
        "apply_commands": harness("run_evaluation").GIT_APPLY_CMDS,
        "starts_afresh": reads_scripts_from_rows(),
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


def main() -> None:
    request = json.load(sys.stdin)
    row, log = request["row"], request["log"]
    if find_spec("swebench") is None:
        sys.exit(f"the swebench package is not installed; {install(row)}")
    with contextlib.redirect_stdout(sys.stderr):
        answer = recipe(row) if log is None else grade(row, log)
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
