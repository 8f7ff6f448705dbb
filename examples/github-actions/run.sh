#!/usr/bin/env bash
# Does one scheduled run on a machine that keeps nothing. Start it in a git checkout that has your bc.toml.
# Between runs, data/ is kept on the branch crawler-state, encrypted with $STATE_KEY. See docs/github-actions.md.
#
#   run.sh           fetch the state, do what is due, and save the state
#   run.sh restore   only fetch the state into data/, to look at it
set -euo pipefail

bc=${BC:-$(dirname "${BASH_SOURCE[0]}")/../../.venv/bin/bc}
branch=refs/heads/crawler-state
key=${STATE_KEY:-}
unset STATE_KEY # The crawler and its browser have no use for it.

die() { printf 'run.sh: %s\n' "$*" >&2; exit 1; }

[ -f bc.toml ] || die "There is no bc.toml here. Start this in your workspace."
[ ${#key} -ge 32 ] || die "Set STATE_KEY to 32 or more random characters, as from: openssl rand -hex 32"
[ ! -e data ] || die "data/ is here already. Use a fresh clone, and never commit data/."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

crypt() {
    gpg --homedir "$scratch" --batch --quiet --no-autostart --no-symkey-cache --pinentry-mode loopback \
        --passphrase-fd 3 "$@" 3<<<"$key"
}

# Any failure here ends the run: with no state, it would send the push again.
restore() {
    saved=$(git ls-remote origin "$branch" | cut -f 1)
    if [ -z "$saved" ]; then
        mkdir data
        return
    fi
    git fetch --quiet --no-tags origin "$branch"
    git ls-tree "$saved" | while read -r _ _ blob _; do git cat-file blob "$blob"; done >"$scratch/old.gpg"
    # Not a pipe into tar: gpg knows that the file is unchanged only at its end.
    crypt --output "$scratch/old.tar" --decrypt "$scratch/old.gpg" 2>"$scratch/gpg.log" ||
        die "The state could not be decrypted. STATE_KEY must be the one that saved it."
    tar -xf "$scratch/old.tar"
}

save() {
    local part tree commit
    rm -f "$scratch"/state.*
    # In parts, since GitHub refuses a file of 100 MB. With --s2k-count, gpg needs no agent.
    tar --format=posix --exclude=data/publish -cf - data | crypt --cipher-algo AES256 --s2k-count 65536 --symmetric |
        split -b 45m - "$scratch/state."
    tree=$(for part in "$scratch"/state.*; do
        printf '100644 blob %s\t%s\n' "$(git hash-object -w --no-filters "$part")" "${part##*/}"
    done | git mktree)
    # With no parent, so that the branch holds only the latest state.
    commit=$(git -c user.name=browser-crawler -c user.email=browser-crawler@localhost \
        commit-tree --no-gpg-sign -m "Save the encrypted state" "$tree")
    for _ in 1 2 3; do
        if git push --quiet --force-with-lease="$branch:$saved" origin "$commit:$branch"; then
            saved=$commit
            return
        fi
        sleep 1
    done
    die "The state could not be saved. The workflow needs 'contents: write', and to be allowed to force-push $branch."
}

restore
if [ "${1:-}" = restore ]; then exit; fi
save # Learn now that saving works, before anything is sent.

status=0
if [ "${SHOW_LOG:-}" = true ]; then exec 4>&2; else exec 4>/dev/null; fi
# Stopped before the job's own time limit, which would leave no time to save.
timeout --kill-after 1m 30m "$bc" --home . run --once >&4 2>&4 || status=$?
save
[ $status = 0 ] || echo "run.sh: The run ended with status $status. Its log is in the saved state." >&2
exit $status
