# shellcheck shell=bash
# A pod's first process. It lives until the time that the latest command left in a file, so that
# a pod ends by itself when vaudit is gone. It forks nothing, so a fork bomb cannot end it.
trap exit TERM
exec 3<> <(:)
printf -v now '%(%s)T' -1
deadline=$((now + $1))
while [ "$now" -lt "$deadline" ]; do
    read -r -t 2 -u 3
    if read -r renewed 2>/dev/null </.vaudit/deadline; then deadline=$renewed; fi
    printf -v now '%(%s)T' -1
done
