/* Where build.mk has `make install` put its files. */
#ifndef RAMPGC_TESTS_MAKE_STAGE_H
#define RAMPGC_TESTS_MAKE_STAGE_H

#include "tests/support/test.h"

#define STAGE TEST_BUILD_DIR "/stage"
#define PREFIX STAGE "/opt/rampgc"
#define PKG_CONFIG_SETTINGS \
    "PKG_CONFIG_SYSROOT_DIR='" STAGE "' PKG_CONFIG_PATH='" PREFIX "/lib/pkgconfig' "
#define PKG_CONFIG PKG_CONFIG_SETTINGS "pkg-config"
#define ONLY_IN_THE_PLAIN_BUILD \
    if (!TEST_PLAIN_BUILD)      \
    SKIP("only the plain build is installed")

#endif
