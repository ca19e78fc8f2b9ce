#!/bin/bash
# Usage: step.sh JOB_FILE FOLDER STEP. Takes one step of a job in FOLDER. A job defines `run`, and
# those of the other steps that it needs:
#   prepare  makes the inputs, once and on the system's libgc
#   run      ends by giving its command to `measured`
#   load     runs beside that, and prints a latency
#   result   prints the files that the command wrote
# Files named *.out or out.* last for one run.
set -euo pipefail

job=$(realpath "$1")
export JOBS=${job%/*}
export TEST_JOBS=$JOBS/../../../../tests/libgc/jobs
mkdir -p "$2"
cd "$2"
# The user's settings and caches would change the work.
export HOME=$PWD
unset "${!XDG_@}" "${!GC_@}" JOB_SCALE LD_LIBRARY_PATH LD_PRELOAD

# The loader's log tells which library this very run had.
measured() {
    LD_LIBRARY_PATH=${ARM_LIBRARY:-} LD_DEBUG=libs LD_DEBUG_OUTPUT=$PWD/loader.out \
        exec "$@" >printed.out
}

prepare() { :; }
result() { :; }

# The rest are the steps that every job shares.
begin() {
    rm -f expected
    prepare
}

has_load() { declare -F load || true; }
clean() { rm -f ./*.out out.* loader.out.*; }
loaded() { sed -n 's|.*calling init: \(.*/libgc\.so\.1\)$|\1|p' loader.out.* | sort -u; }

compare() {
    cp printed.out actual
    result >>actual
    [[ -s actual ]] || { echo "The job gave no output." >&2 && false; }
    [[ -e expected ]] || cp actual expected
    cmp expected actual >&2 || { echo "The output differs from libgc's first." >&2 && false; }
}

# shellcheck disable=SC1090 # each job is checked by itself
source "$job"
"$3"
