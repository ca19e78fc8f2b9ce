#!/bin/sh
# Work that the program waits for, and that runs elsewhere than on the bridge thread alone.
# shellcheck source=tests/lab/guest/common.sh
. /lab/common.sh

# arm KIND ARM sleepy|busy OPTIONS
arm() {
    printf '%-8s %-8s ' "$1" "$2"
    RAMPGC_OPTIONS=$4 awaited "$1" "$3" | tee "$1-$2.json"
}

for kind in marking full minor libgc runtime; do
    arm $kind idle sleepy boost=off
    arm $kind boosted sleepy ''
    arm $kind busy busy boost=off,carrier=caller
done

# The CPUs take turns, so helpers that spin in a pause add to its time. Only their clock tells.
for kind in marking minor libgc helped; do
    rampgc record -o $kind.pftrace -- awaited $kind sleepy >/dev/null 2>&1
    rampgc report --json --span 'gc.*' $kind.pftrace >$kind.report.json
done
