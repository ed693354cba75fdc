# shellcheck shell=bash
# Runs the verifier as the harnesses do: its output goes to a file, which some verifiers read.
log=/logs/verifier/test-stdout.txt

# A patch that prints without end must not fill the disk.
while sleep 1; do
    if [ -n "$(find "$log" -size +65536k)" ]; then echo "[vaudit dropped the output up to here]" >"$log"; fi
done >/dev/null 2>&1 &

/tests/test.sh >>"$log" 2>&1
kill $! 2>/dev/null
