# calls.c stands between the library and each of these, to make them fail or play another machine.
GUEST_WRAPPED := malloc calloc realloc memalign strdup free mmap munmap mprotect madvise open \
	read pread write poll fstat ftruncate eventfd syscall pthread_create pthread_attr_init \
	pthread_getattr_np pthread_key_create pthread_setspecific pthread_atfork sched_getaffinity \
	sched_setaffinity sched_getcpu io_uring_queue_init io_uring_submit \
	io_uring_submit_and_wait
$(BUILD)/tests/guest: $(call objects,tests/gc/fixture.c)
$(BUILD)/tests/guest: private SUITE_LIBS := $(GUEST_WRAPPED:%=-Wl,--wrap=%)
