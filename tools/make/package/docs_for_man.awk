# Adapts a page of docs/ to a man page, still in Markdown: sections move up a level, links name man
# pages, and tables become lists, which fit any width. Set `pages` and `section`.

BEGIN {
    for (count = split(pages, list); count; count--) {
        split(list[count], parts, /[\/.]/)
        doc = substr(parts[2], length("rampgc-") + 1)
        if (doc in reference_to) # a topic, which comes later in the list, has this command's name
            doc = doc "-command"
        reference_to[doc] = "**" parts[2] "**(" parts[3] ")"
    }
}

function without_links(text,    link, label, page, done) {
    while (match(text, /!?\[[^][]*\]\([^()]*\)/)) {
        done = done substr(text, 1, RSTART - 1)
        link = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        label = page = link
        gsub(/^!?\[|\]\(.*/, "", label)
        gsub(/^.*\]\(|(\.md)?(#.*)?\)$/, "", page)
        if (page !~ /^https?:/)
            sub(/.*\//, "", page)
        if (page != "" && page in reference_to && (page != "glossary" || !names_glossary++))
            label = label " (" reference_to[page] ")"
        else if (page ~ /^https?:/)
            label = label " <" page ">"
        done = done label
    }
    return done text
}

function split_row(row, cells,    count, i) {
    gsub(/\\\|/, "\001", row)
    gsub(/^\| *| *\|$/, "", row)
    count = split(row, cells, / *\| */)
    for (i = 1; i <= count; i++)
        gsub(/\001/, "|", cells[i])
    return count
}

function print_row(    cells, count, i, text) {
    count = split_row($0, cells)
    for (i = 2; i <= count; i++)
        if (cells[i] != "")
            text = text (text == "" ? "" : "  \n    ") \
                (count > 2 && heads[i] != "" ? "*" heads[i] ":* " : "") cells[i]
    print (cells[1] == "" ? term : term = cells[1]) "\n: " (text == "" ? "-" : text) "\n"
}

/^```/ { fenced = !fenced }
fenced || /^(```|    )/ { print; next }

NR == 1 { print (section == 1 ? "# DETAILS" : "# DESCRIPTION"); next }

{ $0 = without_links($0) }

/^## / { gsub(/`/, ""); print toupper(substr($0, 2)); next }
/^###/ { print substr($0, 2); next }

/^\|/ {
    if (++rows == 1 && split_row($0, heads) && heads[1] != "")
        print "By " heads[1] ":\n"
    else if (rows > 2)
        print_row()
    next
}

{ rows = 0; print }
