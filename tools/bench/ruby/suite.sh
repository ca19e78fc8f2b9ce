# shellcheck shell=bash disable=SC2154
# Ruby scripts, on the Ruby that `make own-ruby` builds; see ../step.sh. A job is a script's path.

ruby=${BENCH_LIBRARY:-$BENCH_BUILD/ruby}

describe() {
    [[ -x $ruby/install/bin/ruby ]] || refuse "no Ruby in $ruby; run make bench-ruby"
    echo '{"cases": [], "jobs": [], "arms": [{"name": "default"}, {"name": "rampgc"}]}'
}

prepare() { mkdir -p "$work"; }

run() {
    unset RUBY_GC_LIBRARY
    [[ $BENCH_ARM == default ]] || export RUBY_GC_LIBRARY=$BENCH_ARM
    METER_FILE=$work/meters.out exec "$ruby/install/bin/ruby" -I"$ruby/extensions" -I"$suite" \
        -rmeter -- "$BENCH_JOB" >"$work/printed.out"
}

# The longest pause and the largest peak of any process, and the least that a worker shared. The
# parent's line is the last.
figures() {
    [[ -s $work/meters.out ]] || fail "ended without its at_exit handlers"
    ! grep -qv "^$BENCH_ARM " "$work/meters.out" || fail "had another collector"
    LC_ALL=C awk 'NR == 2 || last < shared { shared = last }
        { if ($2 > pause) pause = $2; if ($3 > peak) peak = $3; last = $4 }
        END { printf "{\"pause_ms\": %f, \"rss_mib\": %f", pause / 1e6, peak / 1024
              printf (NR > 1 ? ", \"shared_mib\": %f}" : "}"), shared / 1024 }' "$work/meters.out"
}
