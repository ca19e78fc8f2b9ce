# Turns the --help of a command into the SYNOPSIS and DESCRIPTION of its man page.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

NR == 1 { print ".SH SYNOPSIS"; state = "usage" }

state == "usage" && NF {
    sub(/^(usage:)? +/, "")
    print (NR > 1 ? ".br\n" : "") roff($0)
    next
}

state == "usage" { print ".SH DESCRIPTION"; state = "text"; next }

!NF { state = "gap"; next }

# An option or a name, then two spaces and its text. Deeper lines go on with that text.
/^  [^ ]/ || /^   ? ? ? ?-/ {
    sub(/^ +/, "")
    if (/^-[^ ]+  +[A-Z]+  /)
        sub(/  +/, " ")
    end = index($0 "  ", "  ")
    print ".TP\n\\fB" roff(substr($0, 1, end - 1)) "\\fR"
    $0 = substr($0, end)
    state = "list"
}

/^[^ ]/ && state != "text" { print ".PP"; state = "text" }

NF { sub(/^ +/, ""); print roff($0) }
