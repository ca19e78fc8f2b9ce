#!/bin/bash
# Writes the man pages. A command's page is its --help followed by its page of docs/, and every other
# page of docs/ goes into section 7. Nothing is written twice, so nothing can drift.
#
# usage: manual.sh BINDIR MANDIR VERSION PAGE...    where a page is like man1/rampgc-ab.1
set -euo pipefail

bin=$1 mandir=$2 version=$3 pages=("${@:4}")
here=$(dirname "$0")
docs=$here/../../../docs
mapfile -t sources < <(find "$docs" -name '*.md' ! -name README.md | sort)
date=$(date -u -d "@$("$here/epoch.sh")" +%F)
read -ra emulator <<<"${EMULATOR:-}"
lowdown=$(command -v lowdown) ||
    echo "lowdown is not installed, so the man pages leave out the text of docs/." >&2

help_of() {
    case $1 in
    rampgc | rampgc-workload) "${emulator[@]}" "$bin/$1" --help ;;
    *) "${emulator[@]}" "$bin/rampgc" "${1#rampgc-}" --help ;;
    esac
}

summary_of() {
    case $1 in
    rampgc) echo "record garbage collections and explain where their time went" ;;
    rampgc-workload) echo "run a workload on the rampgc collector" ;;
    *) help_of rampgc | sed -n "s/^  ${1#rampgc-}  *//p" | grep . ;;
    esac
}

# The pages that tell of a command which has no page of docs/ to itself.
related_to() {
    grep -lE "\`rampgc[ -]${1#rampgc-}[\` ]" "${sources[@]}" | sed 's,.*/,rampgc-,; s/\.md$//' || true
}

# Code comes out in a font that terminals lack, so it is made bold. A heading starts a paragraph
# by itself.
markdown_to_man() {
    "$lowdown" -Tman --out-no-smarty --parse-no-metadata --parse-no-super --parse-no-intraemph \
        --nroff-no-skiphtml |
        sed -zE 's/\\f(C|\(C[BI]|\[C[BI]*\])/\\fB/g; s/((^|\n)\.S[HS]\n[^\n]*\n)\.[LP]P\n/\1/g'
}

see_also() {
    local name page
    echo .SH SEE ALSO
    for name; do
        for page in "${pages[@]}"; do
            [[ ${page%.*} != */"$name" ]] || echo ".BR $name (${page##*.}),"
        done
    done | awk '!seen[$0]++' | sed '$s/,$//'
}

write_page() {
    local name=$1 section=$2 file=${1#rampgc-}.md source summary related=(rampgc)
    # A command that shares its name with a topic is told of in NAME-command.md.
    [[ $section != 1 || " ${pages[*]} " != *" man7/$name.7 "* ]] || file=${file%.md}-command.md
    source=$(find "$docs" -name "$file")
    if ((section == 1)); then
        summary=$(summary_of "$name")
    else
        summary=$(sed -n '1{s/^# //; s/`//g; p}' "$source")
    fi
    printf '.TH %s %s %s "rampgc %s" "rampgc manual"\n' "${name^^}" "$section" "$date" "$version"
    printf '.nr HY 0\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n' "$name" "$summary"
    ((section != 1)) || help_of "$name" | awk -f "$here/help_to_man.awk"
    if [[ $name == rampgc ]]; then
        related=("${pages[@]#*/}")
        related=("${related[@]%.*}")
        related=("${related[@]:1}")
    elif [[ ! -f $source ]]; then
        mapfile -t -O 1 related < <(related_to "$name")
    elif [[ $lowdown ]]; then
        awk -v pages="${pages[*]}" -v section="$section" -f "$here/docs_for_man.awk" "$source" |
            markdown_to_man
    else
        printf '.SH MANUAL\nSee docs/%s in the documentation of rampgc.\n' "${source#"$docs"/}"
    fi
    see_also "${related[@]}"
}

for page in "${pages[@]}"; do
    name=${page#*/}
    write_page "${name%.*}" "${name##*.}" | install -D -m 644 /dev/stdin "$mandir/$page"
done
