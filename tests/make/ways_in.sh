#!/bin/bash
# Runs the commands under "Four ways in" of a README, as they are written, on the rampgc that is
# installed, and checks what each does. It writes into the current folder.
#
# usage: ways_in.sh README
set -euo pipefail
# shellcheck source=tests/make/expect.sh
source "$(dirname "$0")/expect.sh"

section=$(sed -n '/^## Four ways in$/,/^## /p' "$1")
(($(grep -c '^### ' <<<"$section") == 4)) || fail "$1 has no 'Four ways in' with four headings"

# The indented lines under the heading that starts with this word.
command_under() {
    sed -n "/^### $1 /,/^##/s/^    //p" <<<"$section" | grep . || fail "no command under '### $1'"
}

explain() {
    can_record "'Explain my trace'" || return 0
    expect 'wrote gc.pftrace: [1-9][0-9]* spans' bash -ec "$1"
    printed '^jdeps \([0-9]+\): GC paused it for [0-9.]+ m?s'
    printed '^  cause +gc\.hotspot took '
}

boost() {
    local status=0
    bash -ec "$1" >"$log" 2>&1 || status=$?
    # The kernel has this file exactly when it has uclamp.
    if [[ ! -e /proc/sys/kernel/sched_util_clamp_min ]]; then
        printed '^rampgc: (unsupported: this kernel has no uclamp|denied: )'
    elif ! grep -q '^rampgc: denied: ' "$log"; then
        printed '^rampgc: clamped [1-9][0-9]* of [0-9]+ matching threads?, and left no clamp behind'
        printed '^java.desktop -> java.base$'
        ((status == 0)) || fail "the boost exited with $status"
        return
    fi
    ((status == REFUSED)) || fail "a refused boost exited with $status"
    ! grep -q '^java.desktop' "$log" || fail "a refused boost ran the program"
    echo "'Boost my program' was refused, with status $status: $(head -n1 "$log")"
}

# Only our collector writes a census.
swap() {
    RAMPGC_OPTIONS=census=swapped expect '^5000000$' bash -ec "$1"
    quietly rampgc census swapped --expect 'major>0'
}

embed() {
    RAMPGC_OPTIONS=census=embedded expect '^1000000$' bash -ec "$1"
    quietly rampgc census embedded --expect 'major>0'
}

for way in explain boost swap embed; do
    command=$(command_under "${way^}")
    "$way" "$command"
done
