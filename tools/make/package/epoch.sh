#!/bin/bash
# Prints the time that packaged files carry, so that the same sources give the same bytes: that of
# the last commit, or in an unpacked tarball that of its files. SOURCE_DATE_EPOCH overrides it.
set -euo pipefail
cd "$(dirname "$0")/../../.."

if [[ ${SOURCE_DATE_EPOCH:-} ]]; then
    echo "$SOURCE_DATE_EPOCH"
else
    { [[ -e .git ]] && git log -1 --format=%ct 2>/dev/null; } || stat -c %Y Makefile
fi
