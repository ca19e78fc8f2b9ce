#!/bin/sh
# Usage: run.sh FUZZER SEEDS SECONDS. The corpus, the log and any failing input go beside FUZZER.
set -eu
fuzzer=$1
# At least 8 KiB, and more where a seed needs it.
longest=$(find "$2" -type f -printf '%s\n' | sort -n | tail -n 1)
mkdir -p "$fuzzer.corpus"
if "$fuzzer" -max_total_time="$3" -max_len=$((longest > 8192 ? longest : 8192)) -timeout=25 \
    -artifact_prefix="$fuzzer." -dict="$(dirname "$0")/words.dict" \
    "$fuzzer.corpus" "$2" >"$fuzzer.log" 2>&1; then
    echo "$fuzzer: $(tail -n 1 "$fuzzer.log")"
else
    tail -n 50 "$fuzzer.log"
    exit 1
fi
