# shellcheck shell=bash
# Makes the private copy of a workspace a repository that holds none of its owner's credentials.
set -e
shopt -s dotglob nullglob

# Any setting can hold a URL or a header, so only those that say how to read the repository are kept.
settings='core\.(repositoryformatversion|bare|worktree|filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol)'
settings+='|core\.(safecrlf|logallrefupdates|sparsecheckout|sparsecheckoutcone|splitindex)|index\.sparse'
settings+='|extensions\.(objectformat|refstorage|worktreeconfig)|submodule\.(.*\.)?active|user\.(name|email)'

clean_settings() {
    [ -f "$1" ] || return 0
    local entry kept=$1.kept
    while IFS= read -r -d '' entry; do
        # A key without a value means true.
        [[ $entry == *$'\n'* ]] || entry+=$'\ntrue'
        git -C / config --file "$kept" --add -- "${entry%%$'\n'*}" "${entry#*$'\n'}"
    done < <(git -C / config --file "$1" --null --get-regexp "^($settings)\$")
    touch "$kept"
    mv -f "$kept" "$1"
}

# Keeps the history and the state of a git folder. Hooks, FETCH_HEAD and the files of other tools go.
clean_git_folder() {
    local entry
    for entry in "$1"/*; do
        case ${entry##*/} in
        config | config.worktree) clean_settings "$entry" ;;
        # A reflog quotes the command lines that moved a branch.
        logs) find "$entry" -type f -exec sed -i -E 's|://[^/[:space:]]*@|://|g' {} + ;;
        hooks) rm -rf "$entry" && mkdir "$entry" ;;
        FETCH_HEAD) rm -rf "$entry" ;;
        *HEAD | objects | refs | packed-refs | reftable | shallow | index | sharedindex.* | info | modules) ;;
        MERGE_* | BISECT_* | rebase-* | sequencer) ;;
        *) rm -rf "$entry" ;;
        esac
    done
}

is_tracked() {
    git -C "$1" ls-files --error-unmatch -- "$2" >/dev/null 2>&1
}

# The lists are read whole before any folder changes. A find that fails stops the set-up.
found=$(mktemp)
find "$PWD" -name .git -type d -print0 -o \
    -path '*/.git/modules/*' -name config ! -type d ! -path '*/.git/*/refs/*' -print0 >"$found"
while IFS= read -r -d '' path; do
    clean_git_folder "${path%/config}"
done <"$found"

# What a repository tracks is its content, such as a test's bare repository, and stays as it is.
find "$PWD" -name .git -prune -o \( -name HEAD -o -name .git-credentials \) -type f -print0 >"$found"
while IFS= read -r -d '' file; do
    folder=${file%/*}
    if [[ $file == */.git-credentials ]]; then
        is_tracked "$folder" .git-credentials || rm -f "$file"
    elif [ -e "$folder/objects" ] && grep -qsiE '://[^/]*@|header|credential|token' "$folder/config"; then
        is_tracked "$folder/.." "${folder##*/}/HEAD" || clean_git_folder "$folder"
    fi
done <"$found"

if [ ! -d .git ]; then
    # A .git file points at a folder that the sandbox does not show.
    rm -f .git
    git -c init.defaultBranch=main init --quiet --template=
    git add --all
    GIT_AUTHOR_DATE='2000-01-01T00:00Z' GIT_COMMITTER_DATE='2000-01-01T00:00Z' \
        git -c user.name=vaudit -c user.email=vaudit@localhost commit --quiet --allow-empty --message=base
fi
