# Prints its count of collections, and their milliseconds.
table = Array.new(100_000)
(Integer(ARGV[0]) * 100_000).times { |i| table[i * 7919 % table.size] = [i.to_s] }
GC.start
GC.disable
puts "#{GC.count} #{GC.total_time / 1e6}"
$stdout.flush
exit!(0)
