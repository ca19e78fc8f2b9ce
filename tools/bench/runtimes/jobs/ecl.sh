# shellcheck shell=bash
# ECL, keeping ledgers of CLOS objects and ratios on three threads, then compiling to bytecode.

run() {
    JOB_SCALE=10 measured ecl --norc --shell "$TEST_JOBS/records.lisp"
}
