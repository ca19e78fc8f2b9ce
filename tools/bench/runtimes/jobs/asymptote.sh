# shellcheck shell=bash
# Asymptote, tracing contour lines and a fractal into PostScript.

run() {
    measured asy -noV -f eps -o out -u 'grid = 150; folds = 15' "$TEST_JOBS/contours.asy"
}

result() {
    grep -v CreationDate out.eps
}
