# shellcheck shell=bash
# Prints the log $2 on standard error, and the names of the processes that still run. It keeps the last exit code.
status=$?
tail -c 1000000 "$2" >&2
for process in /proc/[0-9]*; do
    case ${process#/proc/} in 1 | "$$" | "$BASHPID") ;; *) read -r name <"$process/comm" && echo "$name" ;; esac
done 2>/dev/null
exit $status
