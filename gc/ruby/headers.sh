#!/bin/bash
# Links a Ruby's source, and the ruby/config.h that its configure wrote, into a folder. Where that
# Ruby has not been configured, it configures one in the folder.
#
# usage: headers.sh RUBY_SRC RUBY_BUILD FOLDER
set -euo pipefail
shopt -s nullglob

source=$1 build=$2 folder=$3

refuse() {
    echo "make ruby: $*" >&2
    exit 2
}

version_part() {
    sed -n "s/^#define RUBY_API_VERSION_$1 *//p" "$source/include/ruby/version.h"
}

[[ $source ]] || refuse "say where Ruby 3.4's source is: make ruby RUBY_SRC=DIR"
[[ -f $source/include/ruby/version.h ]] || refuse "RUBY_SRC=$source is not Ruby's source"
source=$(realpath "$source")
version=$(version_part MAJOR).$(version_part MINOR)
[[ $version == 3.4 ]] ||
    refuse "RUBY_SRC is Ruby $version, and the binding is for the collector interface of Ruby 3.4"

if [[ $build ]]; then
    configs=("$build"/.ext/include/*/ruby/config.h)
    ((${#configs[@]})) || refuse "Ruby's configure has not run in RUBY_BUILD=$build"
else
    configs=("$source"/{,*/}.ext/include/*/ruby/config.h)
fi
if ((${#configs[@]} == 0)); then
    own=$folder/configured-$(cksum <<<"$source" | cut -d' ' -f1)
    if [[ ! -f $own/Makefile ]]; then
        [[ -x $source/configure ]] || refuse "$source has no configure; run its autogen.sh"
        echo "  Configuring Ruby for its headers, in $own"
        mkdir -p "$own"
        (cd "$own" && "$source/configure" --with-modular-gc=unused --without-baseruby) \
            >"$own/log" 2>&1 || refuse "Ruby's configure failed; see $own/log"
    fi
    configs=("$own"/.ext/include/*/ruby/config.h)
fi
config=$(realpath "$(dirname "${configs[0]}")/..")

chosen=$(echo "$source $config" && cksum "$source"/gc/gc{,_impl}.h "${configs[0]}")
[[ -f $folder/chosen && $(<"$folder/chosen") == "$chosen" ]] && exit
mkdir -p "$folder"
ln -sfn "$source" "$folder/source"
ln -sfn "$config" "$folder/config"
echo "$chosen" >"$folder/chosen"
