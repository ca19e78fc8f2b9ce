#!/bin/bash
# Usage: layers.sh ROOT. Fails if a file includes a later layer, or a folder of gc/ is in none.
# A host may include only gc/include of the layers of gc/, and gc/ruby only the public headers
# and the arithmetic of basics.h.
set -euo pipefail

# gc stands for the files of that folder itself.
layers=(sched bridge gc/include gc/os gc/policy gc/space gc/mutator gc/trace gc/refs gc/collect
    gc/inspect gc gc/libgc gc/ruby)

cd "$1"
# shellcheck disable=SC2016 # the program is awk's
find sched bridge gc -name '*.[ch]' -print0 | xargs -0 awk -v layers="${layers[*]}" '
    function layer_of(path, parts) {
        return split(path, parts, "/") > 2 && parts[1] == "gc" ? "gc/" parts[2] : parts[1]
    }
    function complain(text) {
        print FILENAME ":" FNR ": " text >"/dev/stderr"
        failed = 1
    }
    BEGIN {
        for (i = split(layers, names, " "); i; i--)
            rank[names[i]] = i
    }
    FNR == 1 && !((own = layer_of(FILENAME)) in rank) {
        complain(own " is not among the layers")
    }
    /^ *# *include *"/ && own in rank {
        split($0, quoted, "\"")
        other = layer_of(quoted[2])
        reaches_in = rank[own] > rank["gc"] && other != own && other in rank && rank[other] > rank["gc/include"]
        if (own == "gc/ruby" && other != own && quoted[2] != "gc/include/basics.h")
            reaches_in = 1
        if (!(other in rank) || rank[other] > rank[own] || reaches_in || quoted[2] ~ /\.\./)
            complain(own " may not include " quoted[2])
    }
    END { exit failed }'
