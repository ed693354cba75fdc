# shellcheck shell=bash
# Runs a command, and marks where its output starts and how it ended. See relay.rs.
mark=$1 size=$2 limit=$3 idle=$4 user=$5
shift 5
fail() { echo "$1" >&2; exit 1; }
stay() { printf -v now '%(%s)T' -1; echo $((now + $1 + idle)) >/.vaudit/deadline; }

input=/.vaudit/$mark.$$
(umask 077 && cat >"$input") || fail "the input cannot be kept"
[ "$(wc -c <"$input")" -eq "$size" ] || fail "the input was cut short"
exec 5<"$input"
rm "$input"
printf '<%s>' "$mark" >&2
mkdir "/.vaudit/$mark" || fail "the command had started already"

if [ -n "$user" ]; then
    name=${user%%:*}
    IFS=: read -r _ _ uid gid _ home _ < <(getent passwd "$name")
    groups=--init-groups
    [ -n "$uid" ] || groups=--clear-groups
    [[ $user != *:* ]] || gid=${user#*:}
    become=(setpriv --reuid "$name" --regid "${gid:-0}" "$groups")
    "${become[@]}" true || fail "cannot become the user $user, which needs setpriv in the image"
    [ "$HOME" != /root ] || HOME=${home:-/}
    set -- "${become[@]}" "$@"
fi

# A daemon that the command leaves behind holds these pipes, and not the connection.
exec 3> >(exec cat)
out=$!
exec 4> >(exec cat >&2 3>&-)
err=$!
[ "$EUID" != 0 ] || stay "${limit%.*}"
# With a process group of its own, the command can signal all of that group.
exec 6< <(exec 2>/dev/null; set -m; "$@" <&5 >&3 2>&4 3>&- 4>&- 5<&- & echo $!; wait $!; echo $?)
read -r -u 6 group || fail "the command did not start"
read -r -t "$limit" -u 6 ending || {
    [ $? -gt 128 ] || fail "the command's parent was killed"
    kill -KILL -- "-$group"
    ending=late
}
[ "$EUID" != 0 ] || stay 0
printf '<%s:%s>' "$mark" "$ending" >&3
printf '<%s:%s>' "$mark" "$ending" >&4
exec 3>&- 4>&- 2>/dev/null 7<> <(:)
for ((tick = 0; tick < 500; tick++)); do
    kill -0 $out || kill -0 $err || exit 0
    read -r -t 0.01 -u 7
done
kill $out $err
