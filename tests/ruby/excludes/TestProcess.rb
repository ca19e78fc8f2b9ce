exclude(:test_warmup_frees_pages, "expects the freed slots to be counted as the default collector's allocatable ones")
