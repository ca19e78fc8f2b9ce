# shellcheck shell=bash
# Crystal's compiler, as far as type inference. What follows is LLVM's work, on malloc.

run() {
    measured crystal build --no-codegen "$JOBS/toolbox.cr"
}
