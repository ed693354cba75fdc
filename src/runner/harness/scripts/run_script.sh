# shellcheck shell=bash
# Runs the bash source in $2 with the other arguments, and both its streams in their order.
# The source in $1 activates the task's environment first.
activation=$1 source=$2
shift 2
activate() { eval "$activation"; }
(activate >/dev/null 2>&1; eval "$source") 2>&1
