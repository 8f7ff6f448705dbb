#!/usr/bin/env bash
# Installs browser-crawler into .venv/ beside this file, then runs it. docs/install.md is the manual.
#
#   ./install.sh demo              crawl sample sites; needs no network once installed
#   ./install.sh crawl             any arguments go to `bc`
#   ./install.sh test [ARGUMENTS]  run the tests; the arguments go to pytest
#
# macOS has bash 3.2: no associative arrays, and no empty array under `set -u`.
set -euo pipefail

script=${BASH_SOURCE[0]}
while [ -L "$script" ]; do
    target=$(readlink "$script")
    case $target in /*) script=$target ;; *) script=$(dirname "$script")/$target ;; esac
done
root=$(CDPATH='' cd -- "$(dirname "$script")" && pwd -P)
venv=$root/.venv
python=$venv/bin/python
kept=$venv/installer # Our own uv, and a stamp for each finished step.

say() { printf 'install.sh: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

# A step is done again when what it installs has changed, or the checkout has moved.
version="$(cat "$root/install.sh" "$root/install.py" "$root/pyproject.toml" "$root/uv.lock" | cksum) $root"
is_done() { [ -x "$python" ] && [ -x "$venv/bin/bc" ] && [ "$(cat "$kept/$1.stamp" 2>/dev/null)" = "$version" ]; }
mark_done() { printf '%s\n' "$version" >"$kept/$1.stamp"; }

# --- System packages

as_root() { # PURPOSE COMMAND...
    local purpose=$1
    shift
    if [ "$(id -u)" = 0 ]; then
        say "About to $purpose."
        "$@"
    elif has sudo; then
        say "About to use sudo to $purpose."
        sudo "$@"
    else
        say "There is no sudo here. Ask an administrator to $purpose."
        return 1
    fi
}

apt_install() {
    has apt-get || return 1
    # One unreachable repository fails the update, though the others may have all that is needed.
    as_root "install $* with apt-get" sh -c 'apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"' sh "$@"
}

# --- Python packages

first_python() { # Prints the first Python for which the code succeeds.
    local name
    for name in "${PYTHON:-python3}" python3 python3.{14,13,12,11,15} /opt/homebrew/bin/python3 \
        /usr/local/bin/python3 /usr/bin/python3 python; do
        if "$name" -c "import sys; assert sys.version_info >= (3, 8); $1; print(sys.executable)" 2>/dev/null; then return; fi
    done
    return 1
}

# install.py does this for every system. It needs a Python that can fetch uv, unless uv is here.
install_packages() { # [test]
    local starter
    if starter=$(first_python 'import pip' || first_python 'import ensurepip' || { has uv && first_python pass; }); then
        "$starter" -I "$root/install.py" --packages "$@"
    elif has uv; then
        uv run --quiet --no-project --python 3.13 python -I "$root/install.py" --packages "$@"
    elif apt_install python3-venv && starter=$(first_python 'import ensurepip'); then
        "$starter" -I "$root/install.py" --packages "$@"
    else
        die "No Python with pip or venv was found. Install Python 3.11 or later, or uv, and run this again."
    fi
}

# --- Chromium and fonts

has_system_chromium() {
    "$python" -I - <<'PYTHON'
from contextlib import suppress

from browser_crawler.browser.find import find_chromium
from browser_crawler.errors import UsageError
from browser_crawler.config.workspace import Workspace

with suppress(UsageError):  # A wrong setting is for `bc` to explain.
    raise SystemExit(find_chromium(Workspace.find().settings.browser.path, headed=False) is None)
PYTHON
}

playwright_chromium() { # Prints where Playwright's download is, or would be.
    "$python" -I -c 'from playwright.sync_api import sync_playwright
with sync_playwright() as playwright: print(playwright.chromium.executable_path)'
}

is_debian() { # And not Ubuntu or one of its kin, whose `chromium` is a snap that Playwright can't drive.
    local family
    family=$(grep -sE '^ID(_LIKE)?=' /etc/os-release) || return 1
    [[ $family == *debian* && $family != *ubuntu* ]]
}

# Ubuntu 23.10 and later let a program make the user namespace of a sandbox only if an AppArmor profile names it.
allow_sandbox() { # FOLDER of Playwright's downloads
    local file answer
    file=/etc/apparmor.d/browser-crawler-$(id -u)
    [ "$(id -u)" != 0 ] && [ "$(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ] ||
        return 0
    printf 'abi <abi/4.0>,\nprofile %s "%s" flags=(unconfined) {\n  userns,\n}\n' "${file##*/}" \
        "$1/chromium*/*/{chrome,chrome-headless-shell,headless_shell}" >"$kept/apparmor"
    if cmp -s "$kept/apparmor" "$file"; then return; fi
    # It makes an exception to a protection of the system's, so it takes a yes.
    say "Chromium's sandbox needs an AppArmor profile that grants user namespaces to the browsers in $1. Add it? [y/N]"
    if ! { read -r answer </dev/tty; } 2>/dev/null || [[ $answer != [Yy]* ]]; then return 1; fi
    # shellcheck disable=SC2016
    as_root "add $file, which lets Chromium use its sandbox" \
        sh -c 'apparmor_parser --replace "$1" && install -m 644 "$1" "$2"' sh "$kept/apparmor" "$file"
}

install_chromium() {
    local path
    if has_system_chromium; then return; fi
    path=$(playwright_chromium) || return
    if [ ! -x "$path" ]; then
        if is_debian && apt_install chromium chromium-headless-shell chromium-sandbox; then return; fi
        say "Downloading Playwright's Chromium."
    fi
    "$python" -I -m playwright install chromium || return
    if has apt-get && [[ $(ldd "$path" 2>&1) == *"not found"* ]]; then
        as_root "install the libraries that Chromium needs" "$python" -I -B -m playwright install-deps chromium || return
    fi
    allow_sandbox "${path%/chromium-*}"
}

install_fonts() {
    [ "$(uname)" = Darwin ] || [ -n "$(fc-list :lang=zh 2>/dev/null)" ] || apt_install fontconfig fonts-noto-cjk ||
        say "No Chinese fonts were installed, so screenshots will show boxes for Chinese. Install Noto Sans CJK."
}

# Not sshd or PostgreSQL: their packages start daemons. Tests that need a missing program skip.
install_test_programs() {
    local program missing=
    for program in git rsync xauth Xvfb; do
        has "$program" || missing="$missing ${program/Xvfb/xvfb}"
    done
    # shellcheck disable=SC2086
    [ -z "$missing" ] || apt_install $missing || say "Tests that need these will be skipped:$missing."
}

# --- Putting it together

install_all() {
    if [ "${1:-}" = test ] && ! is_done test; then
        install_packages test
        mark_done packages
        install_test_programs
        mark_done test
    elif ! is_done packages; then
        install_packages
        mark_done packages
    fi
    [ -e "$root/bc.toml" ] || BC_HOME=$root "$venv/bin/bc" init "$root"
    if ! is_done browser; then
        if install_chromium; then
            install_fonts
            mark_done browser
        else
            say "Chromium could not be set up. Install Chrome, Edge or Chromium; \`bc doctor\` checks it."
        fi
    fi
}

# As for `bc` itself, --home, $BC_HOME and a workspace in the current folder come first.
[ -O bc.toml ] || export BC_HOME=${BC_HOME:-$root}

# Standard input and output belong to the command that follows.
install_all "$@" >&2 </dev/null

if [ $# = 0 ]; then
    say "Installed. Next: $0 demo, or $0 crawl."
elif [ "$1" = test ]; then
    cores=$(getconf _NPROCESSORS_ONLN)
    cd "$root"
    shift
    # One more worker than cores, since many tests wait for a time-out or a child process.
    exec "$python" -m pytest -n $((cores > 3 ? 4 : cores + 1)) "$@"
else
    BC_STARTED_AS=$0 exec "$venv/bin/bc" "$@"
fi
