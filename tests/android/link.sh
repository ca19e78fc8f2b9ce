#!/bin/bash
# `make test-android`: builds the libraries and the JNI example for Android API 26, with make and
# with CMake, and runs nothing. musl's headers stand in for Bionic's, and the C library is a stub of
# the names in api26.txt, so that a call of any other fails to link.
#
# usage: link.sh FOLDER
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
mkdir -p "$1"
work=$(realpath "$1")
cc=$work/clang
unset MAKEFLAGS MAKELEVEL
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

quietly() {
    "$@" >log 2>&1 || { tail -n 30 log >&2 && fail "$*"; }
}

refused() {
    local pattern=$1
    ! ("${@:2}") >log 2>&1 || fail "${*:2} was accepted"
    grep -q -e "$pattern" log || { cat log >&2 && fail "no '$pattern' from ${*:2}"; }
}

make_compiler() {
    local cpu jdk
    cpu=$(uname -m)
    jdk=$(dirname "$(realpath "$(command -v javac)")")/../include
    rm -rf stubs prefix package sources build/lib
    mkdir stubs
    ln -s /usr/include/{linux,asm-generic,"$cpu"-linux-gnu/asm} "$jdk"/{jni.h,linux/jni_md.h} stubs
    echo 'int tgkill(int, int, int);' >stubs/not_in_musl.h
    # Bionic has other names for what errno and pthread_cleanup_push expand to.
    local flags=(--target="$cpu-linux-android26" --start-no-unused-arguments -nostdlibinc
        -isystem "/usr/include/$cpu-linux-musl" -idirafter "$work/stubs" -D__errno_location=__errno
        -D_pthread_cleanup_{push=__pthread_cleanup_push,pop=__pthread_cleanup_pop}
        -include "$work/stubs/not_in_musl.h" -fuse-ld=lld -nostdlib -L"$work/stubs")
    [[ $cpu != aarch64 ]] || flags+=(-mno-outline-atomics)
    sed -E '/^#/d; s/[^ ]+/void &(void) {}/g' "$top/tests/android/api26.txt" >stubs/c.c
    clang -w -fno-builtin -nostdlib -shared stubs/c.c -o stubs/libc.so
    ln -s libc.so stubs/libdl.so
    printf '#!/bin/bash\n[[ " $* " == *" -r "* ]] || libc=-lc\nexec clang %s $%s %s "$@"\n' \
        "${flags[*]@Q}" libc --end-no-unused-arguments >"$cc"
    chmod +x "$cc"
}

link_whole() {
    "$cc" -shared -fPIC -Wl,-z,defs,--whole-archive "$@" -Wl,--no-whole-archive -o whole.so
}

check_pages() {
    local alignments type address size
    alignments=$(readelf -lW "$1" | awk '$1 == "LOAD" { print $NF }' | sort -u | xargs)
    [[ $alignments == 0x4000 ]] || fail "$1 is aligned to $alignments, not to 16 KiB"
    # With 4 KiB pages a program does not start if its read-only range ends in a hole.
    local -A ends
    while read -r type _ address _ _ size _; do
        [[ $type != LOAD ]] || ends[$address]=$(((address + size + 4095) & ~4095))
        [[ $type != GNU_RELRO ]] || ((address + size <= ${ends[$address]})) ||
            fail "$1 protects more than it loads"
    done < <(readelf -lW "$1")
}

# Where they outgrow a thread's copy, no heap can be made.
check_thread_locals() {
    local size room
    size=$(size -A "$1" | awk '$1 == "rampgc_thread_locals" { print $2 }')
    room=$(sed -n 's/^ *ROOM_IN_A_COPY = \([0-9]*\),$/\1/p' "$top/sched/thread_local.c")
    ((size > 0 && size <= room)) || fail "$1 has ${size:-no} bytes of thread locals, and room for $room"
}

check_the_checks() {
    echo 'int pthread_cancel(long); int f(void) { return pthread_cancel(0); }' >cancel.c
    refused 'undefined symbol: pthread_cancel' link_whole cancel.c
    echo '__thread int own; int f(void) { return own; }' >emulated.c
    refused 'undefined symbol: __emutls_get_address' link_whole emulated.c
    link_whole -xc - -Wl,-z,{max,common}-page-size=16384 <<<'void f(void) {}'
    refused 'protects more' check_pages whole.so
    echo '__attribute__((section("rampgc_thread_locals"))) char many[4096];' >many.c
    link_whole many.c
    refused 'not to 16 KiB' check_pages whole.so
    refused '4096 bytes' check_thread_locals whole.so
}

build_example() {
    quietly cmake -S "$top/tools/examples/jni" -B "$1" -DCMAKE_C_COMPILER="$cc" \
        -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY -DCMAKE_SHARED_LINKER_FLAGS=-Wl,-z,defs "$2"
    quietly cmake --build "$1" -j"$(nproc)"
    check_pages "$1/libnode.so"
}

make_compiler
check_the_checks
quietly make -C "$top" -j"$(nproc)" install BUILD="$work/build" PREFIX="$work/prefix" CC="$cc" \
    CFLAGS=-O2 WERROR=-Werror
quietly link_whole prefix/lib/librampgc{-jni,}.a
quietly link_whole prefix/lib/librampgc{-jni,-bridge}.a
for library in prefix/lib/{librampgc{,-bridge,-jni},rampgc/libgc}.so; do
    check_pages "$library"
    readelf -d "$library" | grep -qF "soname: [${library##*/}]" || fail "$library has another soname"
done
check_thread_locals prefix/lib/rampgc/libgc.so
build_example package -DCMAKE_PREFIX_PATH="$work/prefix"
build_example sources -DRAMPGC_SOURCES="$top"
echo "android: passed"
