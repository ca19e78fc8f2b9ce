#!/bin/sh
# Work that the program waits for, and that runs elsewhere than on the bridge thread alone.
# shellcheck source=tests/lab/guest/common.sh
. /lab/common.sh

# arm KIND ARM sleepy|busy OPTIONS
arm() {
    printf '%-8s %-8s ' "$1" "$2"
    RAMPGC_OPTIONS=$4 awaited "$1" "$3" | tee "$1-$2.json"
}

for kind in markers full minor libgc runtime; do
    arm $kind idle sleepy boost=off
    arm $kind boosted sleepy ''
done

for kind in markers minor libgc runtime; do
    rampgc record -o $kind.pftrace -- awaited $kind sleepy >/dev/null 2>&1
    rampgc report --json --span 'gc.*' $kind.pftrace >$kind.report.json
done

# The lab shows the cost of sharing work and none of the gain. So a runtime, whose helpers cost the
# most, keeps them when it is busy, and they get the top clock of the last two CPUs.
for kind in markers full minor libgc; do
    arm $kind busy busy boost=off,carrier=caller
done
run_at_full_clock
taskset -cp "$(($(nproc) - 2))-$(($(nproc) - 1))" $$ >/dev/null
arm runtime busy busy boost=off
