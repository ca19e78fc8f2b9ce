#!/bin/sh
# The frames workload with and without the boost.
# shellcheck source=tests/lab/guest/common.sh
. /lab/common.sh

# A round here also copies a second's worth of young objects, so less is live for the same 10 ms.
live=$(fitting_live_kib)
live=$((live * 2 / 3))

# frames NAME BOOST
frames() {
    RAMPGC_OPTIONS=boost=$2 record_as "$1" rampgc-workload frames 20 --warmup 12 --live "$live"
    rampgc report --json --span gc.major "$1.pftrace" >"$1.report.json"
    rampgc report --json "$1.pftrace" >"$1.unaided.json"
    echo "$1: $(cat "$1.json")"
}

frames idle off
frames boosted 1024

# The recorder's path for machines whose clock must be read from a counter.
rampgc record --clock cpu-clock -o counter.pftrace -- \
    rampgc-workload frames 20 --period 2 --live 512 >counter.json
rampgc report --json --span gc.major counter.pftrace >counter.report.json
