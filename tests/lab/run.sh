#!/bin/bash
# Runs one scenario in a new guest, on the static build, and keeps its files under build/lab/.
#
# usage: run.sh arm64|x86_64 SCENARIO
set -euo pipefail
cd "$(dirname "$0")/../.."

(($# == 2)) || { echo "usage: run.sh arm64|x86_64 SCENARIO" >&2 && exit 2; }
arch=$1 scenario=$2
scenarios="plain, big-little, numa, cross-heap, awaited, awaited-big-little, policies, frames, ab, boost, writes, memory or placement"
machine=plain
case $scenario in
plain) title="two like cores" command=arms.sh ;;
big-little) title="two little and two big cores" command=arms.sh machine=big-little ;;
numa) title="two NUMA nodes" command=arms.sh machine=numa ;;
cross-heap) title="rounds with a stand-in foreign heap" command="arms.sh --peers 500" ;;
awaited) title="marking threads and pauses" command=awaited.sh ;;
awaited-big-little) title="the same on little and big cores" command=awaited.sh machine=big-little ;;
policies) title="deadlines, refusals and caps" command=policies.sh ;;
frames) title="a 60 Hz loop" command=frames.sh ;;
ab) title="rampgc ab and doctor" command=ab.sh ;;
boost) title="rampgc boost" command=boost.sh ;;
writes) title="writes tracked by the kernel, and fork" command=writes.sh ;;
memory) title="a cgroup's memory limit" command=memory.sh ;;
placement) title="placement on two NUMA nodes" command=placement.sh machine=numa ;;
*) echo "lab: no scenario '$scenario': use $scenarios" >&2 && exit 2 ;;
esac

folder=build/lab/$arch
[[ $scenario == plain ]] || folder+=/$scenario
[[ ! -d $folder ]] || find "$folder" -maxdepth 1 -type f -delete

printf '\n== %s, %s (emulated clock) ==\n' "$arch" "$title"
tests/lab/boot.sh "$arch" $machine "$folder" "$command" "build/static/$arch"/* tests/lab/guest/*.sh
echo "Files: $folder"
