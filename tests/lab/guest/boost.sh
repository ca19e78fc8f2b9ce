#!/bin/sh
# rampgc boost on programs that have never heard of it, with and without privilege.
# shellcheck source=tests/lab/guest/common.sh
. /lab/common.sh

mkdir -p /etc
echo 'user:x:1000:1000::/tmp:/bin/sh' >/etc/passwd
as_user() {
    su -p user -c "PATH=$PATH $*"
}

# outcome NAME COMMAND...: NAME.json has its exit status, and NAME.txt what it said.
outcome() {
    name=$1
    shift
    status=0
    "$@" >"$name.txt" 2>&1 || status=$?
    echo $status >"$name.json"
}

sleepy busy 10 0 20 >busy.json
sleepy asked 10 300 20 >idle.json
as_user rampgc boost --thread gc-worker -- sleepy asked 10 300 20 >asked.json 2>asked.txt
rampgc boost --thread 'gc-*' -- sh -c 'sleepy timer 10 300 20; true' >timer.json 2>/dev/null
grep . busy.json idle.json asked.json timer.json

clamped-family 2 >family-root.json 2>family-root.txt
as_user clamped-family 15 >family-user.json 2>family-user.txt

rampgc ab --runs 2 --sweep 0,1024 --thread gc-worker --json -- sleepy asked 10 300 6 \
    >ab.json 2>/dev/null

outcome sandbox deny-setattr rampgc boost --thread gc-worker -- echo ran
sleep 5 &
outcome not-ours as_user rampgc boost --thread sleep -p $!
outcome second rampgc boost --clamp 500 --thread sleep -- \
    rampgc boost --clamp 900 --thread sleep -- sleep 1
echo 512 >/proc/sys/kernel/sched_util_clamp_min
outcome capped rampgc boost --thread sleep -- sleep 1
