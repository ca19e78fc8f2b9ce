#!/bin/sh
# Programs under a cgroup's memory limits with no swap, and under strict overcommit.
# shellcheck source=tests/lab/guest/common.sh
. /lab/common.sh

run_at_full_clock
echo +memory >/sys/fs/cgroup/cgroup.subtree_control

# confined NAME FILE VALUE COMMAND...: the limit is on the parent of the command's cgroup, as in a container.
confined() {
    name=$1 group=/sys/fs/cgroup/$1
    mkdir -p "$group/app"
    echo "$3" >"$group/$2"
    limit=$(cat "$group/$2")
    shift 3
    status=0
    # shellcheck disable=SC2016 # the inner shell expands them
    sh -c 'echo $$ >"$0/app/cgroup.procs" && "$@"' "$group" "$@" >"$name.json" 2>"$name.txt" ||
        status=$?
    printf '{"status":%d,"limit":%d,"peak":%d,"throttles":%d,"oom_kills":%d}\n' $status \
        "$limit" "$(cat "$group/memory.peak")" "$(sed -n 's/^high //p' "$group/memory.events")" \
        "$(sed -n 's/^oom_kill //p' "$group/memory.events")" >"$name.cgroup.json"
    echo "$name: $(cat "$name.json" "$name.cgroup.json" | tr '\n' ' ')"
}

confined one-thread memory.max 64M fill-heap 1
confined three-threads memory.max 64M fill-heap 3

# With this allowance, only memory.high keeps the heap small.
confined paced memory.high 40M env RAMPGC_OPTIONS=allowance=256m rampgc-workload queue 16
confined unpaced memory.high 900M env RAMPGC_OPTIONS=allowance=256m rampgc-workload queue 16
confined thinned memory.max 900M thin-heap /sys/fs/cgroup/thinned

# The guest's files are in memory, and count too.
awk '/^Committed_AS:/ { print $2 + 131072 }' /proc/meminfo >/proc/sys/vm/overcommit_kbytes
echo 2 >/proc/sys/vm/overcommit_memory
confined strict memory.max 900M fill-heap 1
echo 0 >/proc/sys/vm/overcommit_memory

# The control: this one must be killed, and the kernel need not say so on the console.
echo 0 >/proc/sys/kernel/printk
confined limit-too-high memory.max 64M env RAMPGC_OPTIONS=heap_limit=256m fill-heap 1
