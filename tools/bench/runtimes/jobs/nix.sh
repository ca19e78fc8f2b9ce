# shellcheck shell=bash
# Nix's evaluator, on a package set under overlays.

run() {
    JOB_SCALE=5 measured nix-instantiate --store dummy:// --eval --strict "$TEST_JOBS/packages.nix"
}
