# shellcheck shell=bash
# Assertions for the scripts of `make package-test`. They keep the last command's output in $log.
log=$(mktemp -p "$PWD" log.XXX)
readonly REFUSED=3

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

quietly() {
    "$@" >"$log" 2>&1 || { tail -n 30 "$log" >&2 && fail "$*"; }
}

printed() {
    grep -qE -e "$1" "$log" || { head -n 30 "$log" >&2 && fail "no '$1' in that output"; }
}

expect() {
    quietly "${@:2}"
    printed "$1"
}

# Says why, where it can't.
can_record() {
    local status=0
    rampgc record -o trace -- true 2>"$log" || status=$?
    ((status == REFUSED)) || return 0
    echo "skipped $1: $(cat "$log")"
    return 1
}
