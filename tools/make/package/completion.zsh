#compdef rampgc rampgc-workload
# Zsh completion. The words come from the program's own --help.

local -a program=(${~words[1]}) names
local dashes=${words[(i)--]}

if ((CURRENT == 2)); then
    names=(${(f)"$($program --help 2>/dev/null | sed -nE 's/^  ([a-z][^ ]*)  +/\1:/p')"})
    _describe command names
elif ((dashes < CURRENT)); then
    shift dashes words
    ((CURRENT -= dashes))
    _normal
else
    [[ $service == *-workload ]] || program+=($words[2])
    case $words[2]:$words[CURRENT-1]:$PREFIX in
    *:(-p|--pid):*) _pids ;;
    record:--preset:*) compadd hotspot cpython ruby v8 mono go libgc ;;
    *:--preset:*) compadd hotspot art mono coreclr v8 ;;
    *:--clock:*) compadd auto cpufreq cycles cpu-clock ;;
    *:*:-*) compadd -- --help $($program --help 2>/dev/null | grep -oE -e '--[a-z][a-z-]*') ;;
    *) _files ;;
    esac
fi
