#!/bin/bash
# Packs the sources into FOLDER/NAME.tar.gz: the files that git tracks, as they are now, or in a
# tree without git all but build/.
#
# usage: dist.sh NAME FOLDER
set -euo pipefail

name=$1 tarball=$2/$1.tar.gz

list_sources() {
    if [[ -e .git ]]; then
        git ls-files -z
    else
        find . -path ./build -prune -o ! -type d -printf '%P\0'
    fi
}

mkdir -p "$2"
list_sources | LC_ALL=C sort -z |
    tar -c --null -T - --format=gnu --transform "s,^,$name/,S" --owner=0 --group=0 --numeric-owner \
        --mode=u+w,go=u-w --mtime="@$("$(dirname "$0")/epoch.sh")" | gzip -9n >"$tarball.part"
mv "$tarball.part" "$tarball"
echo "$tarball"
