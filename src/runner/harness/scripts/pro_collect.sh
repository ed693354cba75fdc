# shellcheck shell=bash
# Prints an archive of what SWE-Bench Pro's entry script left, and its logs on standard error.
# Only regular files are touched: reading a pipe would never end.
cd /workspace 2>/dev/null || exit 0
for log in entry.log stdout.log stderr.log; do
    if [ -f $log ] && [ ! -L $log ]; then echo "[vaudit: $log]"; cat $log; fi
done >&2

files=()
for file in output.json entry.log not-applied no-tests flooded; do
    if [ -f $file ] && [ ! -L $file ]; then files+=("$file"); fi
done
# Status 1 only says that a file changed while it was read.
[ ${#files[@]} -eq 0 ] || tar -cf - "${files[@]}" 2>/dev/null || [ $? -eq 1 ]
