# A forked child's event loop works only if it gets the descriptor numbers that the parent's had.
Signal::USR1.trap { }
names = Array.new(100_000) { |index| "name #{index}" }
sleep 1.millisecond
codes = Array.new(5) do |number|
  child = Process.fork do
    sleep 1.millisecond
    copies = names.map(&.upcase)
    LibC._exit(copies.last == "NAME 99999" ? number : 99)
  end
  child.wait.exit_code
end
puts "children: #{codes}, #{`echo spawned`}"
