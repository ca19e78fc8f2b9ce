#!/bin/bash
# Runs Ruby's own tests, and the binding's, on rampgc.
#
# usage: run-suites.sh FOLDER all|gc     where build-ruby.sh has built in FOLDER
set -euo pipefail

folder=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
unset MAKEFLAGS MAKELEVEL RAMPGC_OPTIONS
export RUBY_GC_LIBRARY=rampgc RAMPGC_TEST_BUILD=${folder%/*}

suites=(ruby objspace -ext- test_weakref.rb)
if [[ $2 == gc ]]; then
    suites=(ruby/test_{gc,gc_compact,objectspace,weakmap,weakkeymap,fiber,allocation}.rb objspace
        test_weakref.rb -ext-/{gvl,postponed_job,tracepoint,typeddata})
fi

bootstrap() {
    echo "== bootstrap tests${1:+ with $1}"
    RAMPGC_OPTIONS=$1 ruby "$folder/source/bootstraptest/runner.rb" -q -j"$(nproc)" "${@:2}" \
        --ruby="$folder/install/bin/ruby --disable-gems"
}

run_tests() {
    make -s -C "$folder/build" test-all TESTS="-q --tty=no --no-retry $*" 2>&1
}

failures_in() {
    sed -nE '/^ *[0-9]+\) (Failure|Error|Timeout):/{n;s/^([^ ]+#[A-Za-z0-9_]+).*/\1/p}' "$1" | sort -u
}

# A test may fail for the machine's sake, but then it fails on the default collector too.
rubys_tests() {
    echo "== ${suites[*]}"
    run_tests -j"$(nproc)" --excludes-dir="$here/excludes" "${suites[@]}" | tee "$folder/rampgc.log" &&
        return
    local failed
    failed=$(failures_in "$folder/rampgc.log")
    [[ $failed ]] && ! grep -aq '\[BUG\]' "$folder/rampgc.log" || return 1
    echo "== the same on the default collector"
    (unset RUBY_GC_LIBRARY && run_tests -j"$(nproc)" "${suites[@]}" >"$folder/default.log") || true
    ! grep -vxFf <(failures_in "$folder/default.log") <<<"$failed" | sed 's/^/fails only on rampgc: /' |
        grep .
}

failed=0
bootstrap '' || failed=1
bootstrap verify=1 || failed=1
bootstrap stress=50,verify=1 --sets=gc,finalizer,fiber,fork,objectspace,proc,struct || failed=1
rubys_tests || failed=1
echo "== the binding's tests"
run_tests "$here"/binding/test_*.rb || failed=1
exit "$failed"
