# shellcheck shell=bash
# Goes to the top of the repository, where a patch's paths start.
# The image's user may not own the repository.
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'
if [ "$PWD" = / ] && [ -d /app ]; then cd /app || exit; fi
if top=$(git rev-parse --show-toplevel 2>/dev/null); then cd "$top" || exit; fi
