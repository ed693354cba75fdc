# shellcheck shell=bash
# Runs the command $1 as the harnesses do: its output goes to the file $2, which some verifiers read, and to which a
# service that it leaves running can go on writing.

# A program that prints without end must not fill the disk.
(
    trap 'kill $!; wait; exit' TERM
    while sleep 1 & wait $!; do
        if [ -n "$(find "$2" -size +65536k)" ]; then echo "[vaudit dropped the output up to here]" >"$2"; fi
    done
) >/dev/null 2>&1 &

eval "$1" >>"$2" 2>&1
status=$?
kill $! 2>/dev/null && wait $!
(exit $status)
