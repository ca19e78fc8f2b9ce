# shellcheck shell=bash
# Guile's optimizing compiler, on some of Guile's own modules.

run() {
    measured guile-3.0 --no-auto-compile "$TEST_JOBS/compiler.scm" \
        texinfo.scm web/uri.scm ice-9/getopt-long.scm
}
