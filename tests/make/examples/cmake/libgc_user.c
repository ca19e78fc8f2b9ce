#include <gc.h>

int main(void)
{
    GC_INIT();
    GC_gcollect();
    return !GC_MALLOC(1);
}
