#!/bin/bash
# `make package-test`: installs rampgc from the .deb, the tarball and a git clone. With each one it
# takes the README's four ways in, and builds, records and reports on the examples. Then it runs
# `make device`'s programs. The machine's own files are never changed.
#
# usage: packaged.sh VERSION [ROUTE]
set -euo pipefail

version=$1
self=$(realpath "$0")
top=${self%/tests/make/*}
deb=$top/build/dist/rampgc_${version}_$(dpkg --print-architecture).deb
unset MAKEFLAGS MAKELEVEL RAMPGC_OPTIONS PKG_CONFIG_PATH LD_LIBRARY_PATH

compile() {
    local output=$1 flags
    read -ra flags <<<"$(pkg-config --cflags --libs "$2")"
    quietly cc -std=c11 -O2 -Wall -Wextra -Werror -pthread "${@:3}" "${flags[@]}" -o "$output"
}

record_and_report() {
    local span=$1
    can_record "recording ${*:2}" || return 0
    expect 'wrote trace: [1-9][0-9]* spans?' rampgc record -o trace -- "${@:2}"
    expect "$span" rampgc report trace
    expect '"running_ns": ?[1-9]' rampgc report --json --span "$span" trace
}

# With nothing but what is installed under PREFIX.
use() {
    local prefix=$1
    [[ $(command -v rampgc) == "$prefix/bin/rampgc" ]] || fail "rampgc is not in $prefix/bin"
    expect "^$version$" pkg-config --modversion rampgc
    compgen -G "$prefix/share/man/man1/rampgc-record.1*" >/dev/null || fail "no man page"
    mkdir empty
    (cd empty && "$top/tests/make/ways_in.sh" "$prefix/share/doc/rampgc/README.md")
    cp -r "$prefix/share/doc/rampgc/examples" "$work/examples"
    cd "$work/examples"
    compile first rampgc first.c
    compile boosted_thread rampgc-bridge boosted_thread.c
    expect '^1000000$' ./first
    expect '^boost: ' ./boosted_thread
    expect "librampgc.so.1 => ($prefix)?/lib" ldd first
    record_and_report gc.major ./first
    record_and_report bridge.round ./boosted_thread
    cd "$work"
}

use_by_environment() {
    PATH=$1/bin:$PATH PKG_CONFIG_PATH=$1/$2/pkgconfig LD_LIBRARY_PATH=$1/$2 use "$1"
}

# Makes writes to these folders land in memory. Only for a process with a mount namespace of its own.
shadow() {
    local folder
    [[ $(readlink /proc/self/ns/mnt) != $(readlink "/proc/$PPID/ns/mnt") ]] || return 1
    mkdir "$work/shadow" && mount -t tmpfs none "$work/shadow" || return 1
    trap 'umount -l "$work/shadow"; rm -rf "$work"' EXIT
    for folder; do
        local layer=$work/shadow$folder
        mkdir -p "$layer"/{upper,work} || return 1
        mount -t overlay none -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" \
            "$folder" || return 1
    done
}

# Runs the part of the README that a pattern matches, in a folder. Only root gets here.
follow_readme() {
    local command
    command=$(grep -oE -m1 "$2" "$top/README.md") || fail "the README has no '$2'"
    quietly env -C "$1" MAKEFLAGS="-j$(nproc)" bash -ec "${command//sudo /}"
}

# What the installation added to the shadowed /usr is gone again.
expect_no_trace() {
    local left
    left=$(find "$work/shadow/usr/upper" ! -type c -path '*/upper/*rampgc*')
    [[ -z $left ]] || fail "removing rampgc left $left"
}

from_deb() {
    if shadow /usr /etc /var; then
        # Slim images tell dpkg to leave out the docs.
        echo 'path-include=*' >/etc/dpkg/dpkg.cfg.d/zz-everything
        quietly dpkg --purge rampgc
        follow_readme "$top" 'sudo apt install [^`]*\.deb'
        PATH=/usr/bin:$PATH use /usr
        quietly dpkg --purge rampgc
        expect_no_trace
    else
        echo "skipped apt install, which needs root and overlayfs; the .deb is unpacked instead"
        dpkg-deb --extract "$deb" root
        sed -i "s,^prefix=,&$work/root," root/usr/lib/pkgconfig/*.pc
        use_by_environment "$work/root/usr" lib
    fi
}

from_tarball() {
    local name=rampgc-$version stage="$work/it's staged"
    tar -xf "$top/build/dist/$name.tar.gz"
    quietly make -C "$name" -j"$(nproc)" install dist PREFIX="$work/prefix" \
        LIBDIR="$work/prefix/lib64" DESTDIR="$stage"
    cmp {"$top","$name"}/build/dist/"$name.tar.gz" || fail "the tarball does not reproduce itself"
    rm -r "$name"
    mv "$stage$work/prefix" prefix
    use_by_environment "$work/prefix" lib64
}

from_clone() {
    if [[ ! -e $top/.git ]]; then
        echo "skipped: these sources are not a git checkout"
        return
    fi
    quietly git clone "file://$top" clone
    if shadow /usr /etc /var; then
        follow_readme clone 'make && sudo make install[^`]*'
        rm -r clone/build
        PATH=/usr/local/bin:$PATH use /usr/local
        quietly make -C clone uninstall
        expect_no_trace
    else
        echo "skipped installing into /usr/local, which needs root and overlayfs; using a PREFIX"
        quietly make -C clone -j"$(nproc)" install PREFIX="$work/prefix"
        rm -r clone/build
        use_by_environment "$work/prefix" lib
        quietly make -C clone uninstall PREFIX="$work/prefix"
        [[ -z $(find prefix ! -type d) ]] || fail "uninstall left $(find prefix ! -type d)"
    fi
}

# With an empty folder for libraries, so that only a static program starts.
from_device() {
    local programs=$top/build/static/device qemu=(qemu-aarch64 -L "$work")
    expect '"major":[1-9]' "${qemu[@]}" -strace -D calls -E RAMPGC_OPTIONS=census=census \
        "$programs/rampgc-workload" frames 1 --live 256 --period 2
    expect ' mmap\(' cat calls
    ! grep -E 'io_uring|mempolicy|mbind|move_pages|syscall 42[5-7]' calls ||
        fail "Android would kill the process for those calls"
    quietly "${qemu[@]}" "$programs/rampgc" census census --expect 'major>0'
    expect gc.major "${qemu[@]}" "$programs/rampgc" report "$top/tests/lab/recordings/idle.pftrace"
}

if (($# == 2)); then
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    # shellcheck source=tests/make/expect.sh
    source "$top/tests/make/expect.sh"
    case $2 in
    deb) from_deb ;;
    tarball) from_tarball ;;
    clone) from_clone ;;
    device) from_device ;;
    *) fail "there is no route '$2'" ;;
    esac
    exit
fi

status=0
for route in deb tarball clone device; do
    launcher=()
    [[ $route != @(deb|clone) ]] || ! unshare --mount true 2>/dev/null || launcher=(unshare --mount)
    if "${launcher[@]}" "$self" "$version" "$route"; then
        echo "$route: passed"
    else
        echo "$route: FAILED" && status=1
    fi
done
((status == 0))
