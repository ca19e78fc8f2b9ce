# Loaded ahead of each job. Each of its processes appends a line to $METER_FILE as it ends:
# the collector's name, its longest pause in ns, and its memory in KiB: at its peak, and shared now.
require "pauses"

module Meter
  # Most of rampgc's sweeping happens outside the events that the extension sees.
  def self.stop_timing = @pause ||= [GC.longest_stay_ns, GC.stat[:longest_pause_ns] || 0].max
end

at_exit do
  pause = Meter.stop_timing
  text = File.read("/proc/self/status") + File.read("/proc/self/smaps_rollup")
  memory = %w[VmHWM Shared_Dirty].map { |name| text[/^#{name}:\s+(\d+)/, 1] }
  File.write(ENV.fetch("METER_FILE"), "#{[GC.config[:implementation], pause, *memory].join(" ")}\n", mode: "a")
end
