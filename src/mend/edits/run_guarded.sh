#!/bin/bash
# Runs a command that loads the submitted code, and keeps that code from deciding the reward. When the command ends, so
# do all the processes that it started, and the reward files are as they were before it.
#
# The code still runs in one process with its tests, so it can forge their results.

repository=/app
# The command runs under this user id, which cannot write the reward. If it is empty, the command runs as the grader.
user=""
logs=/logs/verifier

as_user() { setpriv --reuid "$user" --regid "$user" --clear-groups --no-new-privs "$@"; }

run_as_user() {
    if [ "$(stat -c %u "$repository")" != "$user" ]; then
        # Git's folder stays the grader's, because git runs the commands that its settings name.
        mkdir -p "$HOME/.cache" && chmod o+x "$HOME" && chown -hR "$user:$user" "$HOME/.cache" &&
            find "$repository" -name .git -prune -o -exec chown -h "$user:$user" {} + || return
    fi
    # The tests may write reports here, but cannot replace the grader's files.
    chmod 1777 "$logs" && chmod +t "${logs%/*}" && touch "$logs"/reward.{txt,json} && chmod 644 "$logs"/reward.{txt,json} || return
    USER=tests LOGNAME=tests GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*' as_user "$@"
    local status=$?
    as_user bash -c 'kill -KILL -1' 2>/dev/null
    return $status
}

run_as_grader() {
    GUARDED_RUN=$$ "$@"
    local status=$? marked
    # The command's processes have inherited the variable. One may start another while it is being ended.
    for _ in {1..50}; do
        mapfile -t marked < <(grep -lzxF "GUARDED_RUN=$$" /proc/[0-9]*/environ 2>/dev/null | cut -d / -f 3)
        [ ${#marked[@]} -gt 0 ] || break
        kill -KILL "${marked[@]}" 2>/dev/null
    done
    return $status
}

declare -A earlier
mkdir -p "$logs"
for name in reward.txt reward.json; do
    [ ! -f "$logs/$name" ] || earlier[$name]=$(cat "$logs/$name")
done

if [ -n "$user" ]; then run_as_user "$@"; else run_as_grader "$@"; fi
status=$?

chmod u+rwx "$logs" 2>/dev/null
rm -rf "$logs"/reward.{txt,json}
for name in "${!earlier[@]}"; do
    printf '%s\n' "${earlier[$name]}" >"$logs/$name"
done
exit $status
