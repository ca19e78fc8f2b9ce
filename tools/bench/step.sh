#!/bin/bash
# Takes the step $BENCH_STEP of the job $BENCH_JOB on the collector $BENCH_ARM, for rampgc-bench
# --jobs. A suite is a folder here whose suite.sh defines these, and may define prepare and result:
#   describe  prints JSON: its arms, of which the first is the baseline, and its jobs
#   prepare   makes the job's inputs, once
#   run       ends by becoming the command that is measured, with its output in printed.out
#   result    prints the files that the command wrote
#   figures   fails unless the run had the right collector, and prints further figures as JSON
# Files named *.out or out.* in $work last for one run.
set -euo pipefail

refuse() { echo "rampgc-bench: $*" >&2 && exit 2; }
fail() { echo "rampgc-bench: $BENCH_JOB on $BENCH_ARM $*; its files are in $work" >&2 && exit 1; }
prepare() { :; }
result() { :; }
begin() { rm -f "$work/expected" && prepare; }
clean() { rm -f "$work"/{*.out,out.*,loader.out.*}; }

check() {
    { cat "$work/printed.out" && result; } >"$work/actual"
    [[ -e $work/expected ]] || cp "$work/actual" "$work/expected"
    cmp -s "$work"/{expected,actual} || fail "gave other output than the first run"
    figures
}

suite=$(realpath "${0%/*}")/$BENCH_SUITE
[[ -f $suite/suite.sh ]] || refuse "unknown suite '$BENCH_SUITE'; use runtimes or ruby"
work=$(realpath -m "$BENCH_OUT/$BENCH_SUITE/$(basename -- "$BENCH_JOB")")
# shellcheck disable=SC1091 # each suite is checked by itself
source "$suite/suite.sh"
"$BENCH_STEP"
