/* Refuses a Ruby that the library was not built for. This runs as the library is loaded, since
 * Ruby's own complaint would only be that some function is missing. */
#include "gc/ruby/objspace.h"

#include <dlfcn.h>

__attribute__((constructor)) static void check_ruby(void)
{
    static const char *const functions[] = {CRUBY_UNSTABLE_FUNCTIONS};
    if (ruby_api_version[0] != RUBY_API_VERSION_MAJOR ||
        ruby_api_version[1] != RUBY_API_VERSION_MINOR)
        give_up("this is Ruby %s, and librubygc.rampgc.so was built for the collector interface of "
                "Ruby %d.%d",
                ruby_version, RUBY_API_VERSION_MAJOR, RUBY_API_VERSION_MINOR);
    for (size_t index = 0; index < sizeof functions / sizeof *functions; index++)
        if (!dlsym(RTLD_DEFAULT, functions[index]))
            give_up("the collector interface of this Ruby %s has no %s, unlike the one that "
                    "librubygc.rampgc.so was built for",
                    ruby_version, functions[index]);
}
