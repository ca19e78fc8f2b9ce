# shellcheck shell=bash
# Inkscape, loading a large drawing and exporting it. Only its XML tree is in the collected heap.

prepare() {
    awk 'BEGIN {
        print "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"800\" height=\"800\">"
        for (n = 0; n < 15000; n++) {
            printf "<g id=\"g%d\" transform=\"rotate(%d 400 400)\">", n, n % 360
            printf "<path d=\"M%d %dq9 %d 20 0z\" ", n * 7 % 780, n * 13 % 780, n % 40
            printf "style=\"fill:#%06x\"/></g>\n", n * 40503 % 16777216
        }
        print "</svg>"
    }' >drawing.svg
}

run() {
    measured inkscape drawing.svg --export-type=png,svg --export-filename=out
}

result() {
    cat out.png out.svg
}
