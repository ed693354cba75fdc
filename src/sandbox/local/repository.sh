# shellcheck shell=bash
# Makes the private copy of a workspace a repository that holds none of its owner's credentials.
set -e
if [ -d .git ]; then
    git config --file .git/config --name-only --get-regexp '^(remote|http|credential|url)\.' | sort -u |
        while IFS= read -r key; do git config --file .git/config --unset-all "$key"; done
else
    # A .git file points at a folder that the sandbox does not show.
    rm -f .git
    git -c init.defaultBranch=main init --quiet --template=
    git add --all
    GIT_AUTHOR_DATE='2000-01-01T00:00Z' GIT_COMMITTER_DATE='2000-01-01T00:00Z' \
        git -c user.name=vaudit -c user.email=vaudit@localhost commit --quiet --allow-empty --message=base
fi
