# shellcheck shell=bash
# Runs the bash source in $1 with the other arguments, and both its streams in their order.
source=$1
shift
(eval "$source") 2>&1
