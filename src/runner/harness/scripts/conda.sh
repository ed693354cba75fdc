# shellcheck shell=bash disable=SC1091
# SWE-bench's Python images keep a task's packages in this environment.
[ -f /opt/miniconda3/bin/activate ] && source /opt/miniconda3/bin/activate && conda activate testbed
