# shellcheck shell=bash disable=SC2154
# Programs that are linked against libgc; see ../step.sh. Each file in jobs/ defines `run`, which
# gives its command to `measured`, and may define prepare, result and `load`. That runs beside the
# command, and leaves a latency in latency.out.

library=$(realpath -m "${BENCH_LIBRARY:-$BENCH_BUILD/lib/rampgc}")
export JOBS=$suite/jobs TEST_JOBS=$suite/../../../tests/libgc/jobs

describe() {
    [[ -r $library/libgc.so.1 ]] || refuse "cannot read $library/libgc.so.1"
    printf '{"bounded": true, "cases": [], "jobs": [%s], "arms": [%s]}' \
        "$(basename -s .sh "$JOBS"/*.sh | sed 's/.*/"&"/' | paste -sd,)" \
        '{"name": "libgc"}, {"name": "ours"}, {"name": "ours, dirty=off"}'
}

# The loader's log tells which library this very run had.
measured() {
    # An orphan, so that it stays out of the command's figures.
    ! declare -F load >/dev/null || ({ load || { [[ /proc/$$/cwd -ef . ]] && kill $$; }; } >&2 &)
    [[ $BENCH_ARM == libgc ]] || export LD_LIBRARY_PATH=$library
    [[ $BENCH_ARM != *off ]] || export RAMPGC_OPTIONS=${RAMPGC_OPTIONS:+$RAMPGC_OPTIONS,}dirty=off
    LD_DEBUG=libs LD_DEBUG_OUTPUT=$PWD/loader.out exec "$@" >printed.out
}

figures() {
    local path paths
    [[ -s actual ]] || fail "gave no output"
    paths=$(sed -n 's|.*calling init: \(.*/libgc\.so\.1\)$|\1|p' loader.out.* | sort -u)
    [[ $paths ]] || fail "loaded no libgc.so.1; is it linked statically?"
    while read -r path; do
        if [[ $path -ef $library/libgc.so.1 ]]; then [[ $BENCH_ARM != libgc ]]; else [[ $BENCH_ARM == libgc ]]; fi ||
            fail "loaded the wrong library, $path"
    done <<<"$paths"
    declare -F load >/dev/null || return 0
    [[ -s latency.out ]] || fail "ended before its load did"
    echo "{\"p99_ms\": $(<latency.out)}"
}

[[ $BENCH_STEP != describe ]] || return 0
[[ -f $JOBS/$BENCH_JOB.sh ]] || refuse "unknown job '$BENCH_JOB'; they are in $JOBS"
mkdir -p "$work"
cd "$work" || exit
# The user's settings and caches would change the work.
export HOME=$work
unset "${!XDG_@}" "${!GC_@}" JOB_SCALE LD_LIBRARY_PATH LD_PRELOAD
# shellcheck disable=SC1090 # each job is checked by itself
source "$JOBS/$BENCH_JOB.sh"
