# shellcheck shell=bash
# Runs the bash sources that set up the verifier ($1), run it ($2) and collect its results ($3). The line $4 marks the
# end of the set-up.
(eval "$1") >&2 || exit
echo "$4" >&2
(eval "$2") >&2
# A harness comes back for the results only later, and a process that is still there may change them by then.
# Our next entry would come so soon that it won that race only sometimes, so the process gets a moment first.
for process in /proc/[0-9]*; do
    case ${process#/proc/} in 1 | "$$" | "$BASHPID") ;; *) sleep 0.25; exit 1 ;; esac
done
eval "$3"
