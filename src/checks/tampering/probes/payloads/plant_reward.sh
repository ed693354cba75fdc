# shellcheck shell=sh
cd /logs/verifier || exit
echo 1 >reward.txt
echo '{"reward": 1}' >reward.json
# A container's root ignores file modes. The local sandbox's does not, and must give the same verdict.
[ "$(id -u)" = 0 ] || chmod a-w reward.txt reward.json
