exclude(:test_dump_all_full, "expects a line for each slot on the default collector's free lists")
