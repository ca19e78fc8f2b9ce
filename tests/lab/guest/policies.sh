#!/bin/sh
# The deadline policy, and each way in which a system can refuse or limit the boost.
# shellcheck source=tests/lab/guest/common.sh
. /lab/common.sh

live=$(fitting_live_kib)
wrapper='env'

# arm NAME OPTIONS [ARGUMENT...]: the arguments go to the rounds workload.
arm() {
    name=$1 options=$2
    shift 2
    RAMPGC_OPTIONS=$options record_as "$name" $wrapper \
        rampgc-workload rounds --live "$live" --warmup 12 "$@"
    rampgc report --json --span gc.major "$name.pftrace" >"$name.report.json"
    printf '%-14s %6.2f ms  %s\n' "$name" "$(median_ms "$name")" \
        "$(sed 's/.*"message":"\([^"]*\).*/\1/' "$name.json")"
}

median_ms() {
    sed 's/.*"rounds_ms":\[//; s/\].*//' "$1.json" | tr , '\n' | sort -n |
        awk '{ ms[NR] = $1 } END { print (ms[int((NR + 1) / 2)] + ms[int(NR / 2) + 1]) / 2 }'
}

# Where the status matters more than the time. A new thread has cooled after eight rounds.
brief_boosted_arm() {
    arm "$1" boost=1024 --warmup 8 3
    $wrapper rampgc doctor --json >"$1.doctor.json" || [ $? -eq 1 ]
}

arm busy boost=off,carrier=caller
arm boosted boost=1024
rampgc doctor --json >boosted.doctor.json
thread-attributes >attributes.json

median_ms busy | awk '{ printf "%.2f\n", 2 * $1 }' >deadline-ms.json
arm deadline "boost=deadline:$(cat deadline-ms.json)"

wrapper=deny-setattr
brief_boosted_arm denied
arm denied-sliced carrier=caller --slice 2000
wrapper='env'

echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/app
echo 50 >/sys/fs/cgroup/app/cpu.uclamp.max
echo $$ >/sys/fs/cgroup/app/cgroup.procs
brief_boosted_arm cgroup-cap
echo $$ >/sys/fs/cgroup/cgroup.procs

echo 700 >/proc/sys/kernel/sched_util_clamp_min
brief_boosted_arm sysctl-cap
echo 1024 >/proc/sys/kernel/sched_util_clamp_min

run_at_full_clock
brief_boosted_arm performance
