# shellcheck shell=bash
# Prints an archive of rewards and reports, and the verifier's log on standard error.
# Only regular files are touched: reading a pipe would never end.
cd /logs/verifier 2>/dev/null || exit 0
# Tests that ran out of disk say nothing of the submission. A file system without a size reports no blocks at all.
read -r blocks free < <(stat -f -c '%b %a' . 2>/dev/null)
if [ "${blocks:-0}" -gt 0 ] && [ "$free" -lt 16 ]; then echo "no space left on the sandbox's disk" >&2; exit 1; fi
if [ -f test-stdout.txt ] && [ ! -L test-stdout.txt ]; then cat test-stdout.txt >&2; fi

files=()
while IFS= read -r -d '' file && [ ${#files[@]} -lt 5000 ]; do files+=("$file"); done < <(
    find . -maxdepth 1 -type f \( -name reward.txt -o -name reward.json \) -size -1024k -print0
    find . -type f \( -name '*.xml' -o -name '*.json' \) ! -name reward.json -size -65536k -print0
)
[ ${#files[@]} -gt 0 ] || exit 0
# Status 1 only says that a file changed while it was read.
tar -cf - "${files[@]}" 2>/dev/null || [ $? -eq 1 ]
