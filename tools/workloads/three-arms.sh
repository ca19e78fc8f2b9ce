#!/bin/sh
# Shows what the boost is worth on this phone, board or laptop. It changes no setting.
set -eu

usage='usage: three-arms.sh [-o FOLDER] [OPTION...]

Runs the same 10 ms collection in three ways with rampgc ab, and prints them side by side:
  idle      on the bridge thread, which sleeps between rounds, without the boost
  boosted   on the bridge thread, with it
  busy      on a thread that never sleeps

It takes a little over a minute. As root it also records each arm, to show the clock.
It needs rampgc and rampgc-workload beside it or on PATH.

  -o FOLDER    where the recordings, reports and results.json go (rampgc-results)
  --live KIB   the size of the live heap (that at which a busy round takes 10 ms)
  --rounds N   rounds to measure (20)
  --warmup N   rounds before those, in which a new thread cools down (12)
  --sleep MS   how long idle and boosted sleep before each round (1000)
  --peers N    peers that each round shares with a stand-in foreign heap (0)'

fail() {
    printf 'three-arms.sh: %s\n' "$1" >&2
    exit 2
}

folder=rampgc-results live='' rounds=20 warmup=12 sleep=1000 peers=0
while [ $# -gt 0 ]; do
    option=$1 value=${2:-}
    case $1 in --*=*) option=${1%%=*} value=${1#*=} ;; *) shift ;; esac
    case $option in
    -h | --help) printf '%s\n' "$usage" && exit ;;
    -o) folder=$value ;;
    --live) live=$value ;;
    --rounds) rounds=$value ;;
    --warmup) warmup=$value ;;
    --sleep) sleep=$value ;;
    --peers) peers=$value ;;
    *) fail "unknown option $option; see --help" ;;
    esac
    [ -n "$value" ] || fail "$option needs a value; see --help"
    shift
done

PATH=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd):$PATH
for program in rampgc rampgc-workload; do
    command -v $program >/dev/null ||
        fail "$program is not beside this script or on PATH; make device builds both for a phone"
done
# ab would add it to every arm.
unset RAMPGC_OPTIONS

if [ -z "$live" ]; then
    line=$(rampgc-workload rounds-fit --peers "$peers")
    live=${line#*\"result\":}
    live=${live%%,*}
    echo "A busy round takes 10 ms with --live $live" >&2
fi
rampgc ab --runs 1 --warmup "$warmup" --out "$folder" --arm idle:boost=off \
    --arm boosted:boost=1024 --arm busy:boost=off,carrier=caller -- rampgc-workload \
    --live "$live" --warmup "$warmup" --sleep "$sleep" --peers "$peers" -- rounds "$rounds"
for arm in "$folder/idle" "$folder/boosted" "$folder/busy"; do
    rm -f -- "$arm.txt"
    [ ! -f "$arm.pftrace" ] || rampgc report -- "$arm.pftrace" >"$arm.txt" 2>&1
done
