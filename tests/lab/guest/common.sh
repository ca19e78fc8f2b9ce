# shellcheck shell=sh
# Shared by the scenarios, which run in the guest and leave their findings in the working directory.
set -eu

grep -qsx labclock /sys/devices/system/cpu/cpu0/cpufreq/scaling_driver ||
    { echo "$0 changes system settings, so it runs in the lab's guest only" >&2 && exit 2; }

# record_as NAME COMMAND...: NAME.pftrace is its recording, and NAME.json what it printed.
record_as() {
    name=$1
    shift
    rampgc record -o "$name.pftrace" -- "$@" >"$name.json"
}

# Prints the --live at which a busy round takes 10 ms.
fitting_live_kib() {
    rampgc-workload rounds-fit | sed 's/.*"result":\([0-9]*\).*/\1/'
}

# For scenarios that are not about the clock: the host then has no stolen time to emulate.
run_at_full_clock() {
    echo performance | tee /sys/devices/system/cpu/cpufreq/policy*/scaling_governor >/dev/null
}
