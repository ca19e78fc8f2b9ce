#!/bin/bash
# Turns an installation with PREFIX=/usr, staged in ROOT, into a Debian package in FOLDER.
#
# usage: deb.sh ROOT VERSION FOLDER
set -euo pipefail
umask 022

mkdir -p "$3"
version=$2 folder=$(realpath "$3")
SOURCE_DATE_EPOCH=$("$(dirname "$0")/epoch.sh")
export SOURCE_DATE_EPOCH
architecture=$(dpkg --print-architecture)
cd "$1"
mapfile -t binaries < <(find usr/bin usr/lib -type f \( -path 'usr/bin/*' -o -name '*.so.*' \) | sort)

# The notes that `rampgc record` finds its probes by are not symbols, and stay.
strip --strip-unneeded --remove-section=.comment "${binaries[@]}"
strip --strip-debug --enable-deterministic-archives usr/lib/*.a
find usr/share/man -type f -exec gzip -9n {} +
mv usr/share/doc/rampgc/{LICENSE,copyright}

mkdir DEBIAN
find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums
echo 'activate-noawait ldconfig' >DEBIAN/triggers
for library in usr/lib/*.so.*; do
    library=${library##*/}
    echo "${library%.so.*} ${library##*.so.} rampgc (>= $version)"
done >DEBIAN/shlibs

# dpkg-shlibdeps wants a source package around it. Its warnings are of the span calls that
# librampgc-jni leaves to the program's choice of library.
mkdir debian
echo 'Source: rampgc' >debian/control
depends=$(dpkg-shlibdeps -O -xrampgc --warnings=0 "${binaries[@]/#/./}")
rm -r debian

cat >DEBIAN/control <<END
Package: rampgc
Version: $version
Architecture: $architecture
Maintainer: ${DEB_MAINTAINER:-The rampgc authors <rampgc@example.invalid>}
Installed-Size: $(find usr -printf '%y %s\n' | awk '{ k += $1 == "f" ? int(($2 + 1023) / 1024) : 1 } END { print k }')
Depends: ${depends#*=}
Suggests: pkgconf, liburing-dev
Section: devel
Priority: optional
Description: garbage collector for C that explains its own collections
 A generational collector that marks and sweeps on a thread whose clock it
 asks the kernel to raise. This package has its libraries and headers, and
 the rampgc command, which records collections and splits their time into
 work, clock, core and waiting.
END

package=$folder/rampgc_${version}_$architecture.deb
chmod -R u+w,go=u-w,a-s .
dpkg-deb --root-owner-group --build . "$package" >/dev/null
echo "$3/${package##*/}"
