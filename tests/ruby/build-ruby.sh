#!/bin/bash
# Builds a Ruby that can load a collector, from a copy of RUBY_SRC or else from Debian's source. It
# leaves FOLDER/source, FOLDER/build and FOLDER/install, and loads from FOLDER/collectors.
# Exits with 77 if Debian's source can't be had.
#
# usage: build-ruby.sh FOLDER [RUBY_SRC]
set -euo pipefail

tarball=pool/main/r/ruby3.4/ruby3.4_3.4.5.orig.tar.xz
sha256=141fb3b0192b8196361b3b4d6c29fc9b10c0798dbe54ada1539d9f1c311bfcbf

mkdir -p "$1"
folder=$(realpath "$1")
given=${2:+$(realpath "$2")}
stamp="$folder ${given:-$sha256}"
[[ -f $folder/built && $(<"$folder/built") == "$stamp" ]] && exit

unavailable() {
    echo "skipped: $*. Give Ruby 3.4's source as RUBY_SRC=DIR instead."
    exit 77
}

download() {
    local mirror
    # shellcheck disable=SC2016 # the format is apt's
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p) || true
    [[ $mirror ]] || unavailable "apt knows no Debian mirror to get Ruby's source from"
    /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User="$(id -un)" download-file "$mirror$tarball" \
        "$folder/source.tar.xz" "SHA256:$sha256" ||
        unavailable "Debian's mirror did not give $tarball with the expected hash"
    tar -xf "$folder/source.tar.xz" -C "$folder/source" --strip-components=1
}

build() {
    cd "$folder/source"
    [[ ! -f Makefile ]] || make distclean
    [[ -x configure ]] || ./autogen.sh
    # Installing would download these.
    : >gems/bundled_gems
    cd "$folder/build"
    ../source/configure --prefix="$folder/install" --with-modular-gc="$folder/collectors" \
        --disable-install-doc --disable-yjit debugflags=
    make -j"$(nproc)"
    make install
}

[[ ! $given || -f $given/gc/gc_impl.h ]] ||
    { echo "RUBY_SRC=$given is not the source of a Ruby that loads collectors" >&2 && exit 2; }
rm -rf "${folder:?}"/{built,source,build,install}
mkdir -p "$folder"/{source,build,collectors}
if [[ $given ]]; then
    cp -a "$given/." "$folder/source"
else
    download
fi
echo "Building Ruby in $folder, which takes some minutes"
unset MAKEFLAGS MAKELEVEL RUBY_GC_LIBRARY BUILD VARIANT
trap 'tail -n 30 "$folder/log" >&2' EXIT
(build) >"$folder/log" 2>&1
trap - EXIT
echo "$stamp" >"$folder/built"
