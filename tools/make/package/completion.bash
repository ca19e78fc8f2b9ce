# Bash completion for rampgc and rampgc-workload. The words come from the program's own --help.
# shellcheck shell=bash

_rampgc_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}" | sort -u)
}

# With no reply, bash falls back on file names.
_rampgc() {
    local word=$2 previous=$3 help i program=("${1/#\~/$HOME}")
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _rampgc_offer "--help $("${program[@]}" --help 2>/dev/null |
            sed -nE 's/^  ([a-z][^ ]*)  .*/\1/p')"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((COMP_CWORD == i + 1)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return
    done

    [[ $1 == *-workload ]] || program+=("${COMP_WORDS[1]}")
    help=$("${program[@]}" --help 2>/dev/null)
    case ${COMP_WORDS[1]}:$previous in
    *:-p | *:--pid) _rampgc_offer "$(cd /proc && compgen -G '[0-9]*')" ;;
    record:--preset) _rampgc_offer "hotspot cpython ruby v8 mono go libgc" ;;
    *:--preset) _rampgc_offer "hotspot art mono coreclr v8" ;;
    *:--clock) _rampgc_offer "auto cpufreq cycles cpu-clock" ;;
    *) [[ $word != -* ]] || _rampgc_offer "--help $(grep -oE -e '--[a-z][a-z-]*' <<<"$help")" ;;
    esac
}

complete -o default -o bashdefault -F _rampgc rampgc rampgc-workload
