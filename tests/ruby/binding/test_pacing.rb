require_relative "helper"

class TestRampgcPacing < Test::Unit::TestCase
  include BindingHelper

  def sum_of(stat, prefix) = stat.sum { |name, count| name.start_with?(prefix) ? count : 0 }

  def test_every_cycle_has_one_kind_and_one_trigger
    stat = value_of(<<~RUBY)
      kept = Array.new(300_000) { |n| [n] }
      GC.start
      GC.start(full_mark: false)
      GC.stress = 1
      Object.new
      GC.stress = false
      GC.stat.merge(name: GC.config[:implementation], gc_count: GC.count, total_time: GC.total_time)
    RUBY
    assert_equal "rampgc", stat[:name]
    assert_equal [stat[:gc_count]] * 4, [stat[:count], stat[:minor_gc_count] + stat[:major_gc_count],
                                         sum_of(stat, "kind_"), sum_of(stat, "trigger_")]
    assert_equal [1, 2], stat.values_at(:kind_stw_full, :trigger_explicit)
    assert_equal stat[:kind_major], sum_of(stat, "escalation_")
    stat.values_at(:trigger_nursery, :trigger_stress, :escalation_old_growth, :total_time).each do |count|
      assert_operator count, :>, 0
    end
  end

  def test_stat_has_every_key_of_the_default_collector
    code = "[GC.stat, GC.stat_heap(0), GC.latest_gc_info].flat_map(&:keys)"
    assert_empty value_of(code, library: nil) - value_of(code)
  end

  def test_young_buffers_bring_on_minors_and_old_ones_majors
    young, old = value_of(<<~RUBY)
      def during
        GC.start
        before, peak = GC.stat, 0
        2000.times { |n| yield n; peak = [peak, GC.stat(:external_bytes)].max }
        GC.stat.to_h { |name, count| [name, count - before[name]] }.merge(peak:, why: GC.latest_gc_info(:gc_by))
      end
      kept = []
      [during { Holder.new.declare(200_000) }, during { |n| kept[n % 100] = "x" * 200_000 }]
    RUBY
    assert_equal ["malloc", 0], young.values_at(:why, :trigger_nursery)
    assert_operator young[:kind_minor], :>, 10 * young[:kind_major] + 10
    assert_operator young[:peak], :<, 16 << 20
    assert_operator old[:escalation_external], :>, 5
    assert_operator old[:peak], :<, 48 << 20
  end

  def test_a_large_heap_is_marked_in_slices_and_the_census_has_each_cycle
    Dir.mktmpdir do |folder|
      count = value_of("kept = Array.new(2_000_000) { |n| [n] }; GC.start; GC.count", options: "census=#{folder}/census")
      cycles = File.readlines("#{folder}/census").map { |line| JSON.parse(line) }
      assert_equal (1..count).to_a, cycles.first(count).map { |cycle| cycle["cycle"] }
      assert_operator cycles.select { |cycle| cycle["kind"] == "major" }.last["pauses"], :>, 10
      assert_match(/#{cycles.size} cycles/, IO.popen(["#{BUILD}/bin/rampgc", "census", "#{folder}/census"], &:read))
    end
  end

  def test_ab_compares_the_majors_of_a_ruby_program
    out, status = Open3.capture2(CLEAN, "#{BUILD}/bin/rampgc", *%w[ab --sweep 0,1024 --runs 1 --json --],
                                 RUBY, "-e", "kept = Array.new(1_000_000) { [] }", err: File::NULL)
    assert_predicate status, :success?
    assert_equal %w[clamp-0 clamp-1024], JSON.parse(out)["arms"].map { |arm| arm["name"] }
  end

  def test_the_bridge_thread_marks_during_a_blocking_call_and_frees_buffers
    needs_two_cores
    marked, freed, sum = value_of(<<~RUBY)
      kept = Array.new(500_000) { |n| [n, "x" * 700] }
      reader, _writer = IO.pipe
      GC.start(immediate_mark: false)
      while GC.latest_gc_info(:state) == :marking
        1000.times { [] }
        IO.select([reader], nil, nil, 0.01)
      end
      sum = kept.sum(&:first)
      GC.start
      kept.clear
      GC.start(immediate_sweep: false)
      sleep 0.01 until GC.stat(:external_bytes) < 100 << 20
      [GC.stat(:objects_marked_while_blocked), GC.stat(:objects_freed_by_bridge), sum]
    RUBY
    assert_operator marked, :>, 100_000
    assert_operator freed, :>, 100_000
    assert_equal 499_999 * 250_000, sum
  end

  # Another thread may hold the lock of Ruby's hooks at the fork, and a child that took it would hang.
  def test_a_child_adds_a_thread_hook_only_if_its_parent_had_one_thread
    needs_two_cores
    alone, threaded = value_of(<<~RUBY)
      $kept = Array.new(500_000) { |n| [n] }
      def marked_in_child
        IO.popen("-") do |child|
          next child.read.to_i if child
          reader, _writer = IO.pipe
          5.times do
            GC.start(immediate_mark: false)
            while GC.latest_gc_info(:state) == :marking
              1000.times { [] }
              IO.select([reader], nil, nil, 0.01)
            end
          end
          $stdout.syswrite(GC.stat(:objects_marked_while_blocked))
          exit!(0)
        end
      end
      [marked_in_child, Thread.new { sleep } && marked_in_child]
    RUBY
    assert_operator alone, :>, 0
    assert_equal 0, threaded
  end

  def test_majors_wait_while_they_are_turned_off
    majors, due = value_of(<<~RUBY)
      GC.config(rgengc_allow_full_mark: false)
      before = GC.stat(:major_gc_count)
      kept = Array.new(1_000_000) { [] }
      [GC.stat(:major_gc_count) - before, GC.latest_gc_info(:need_major_by)]
    RUBY
    assert_equal [0, "oldgen"], [majors, due]
  end

  def test_the_heap_limit_raises_and_the_program_goes_on
    assert_equal [true, 300_000], value_of(<<~RUBY, options: "heap_limit=32m")
      kept = []
      raised = begin
        loop { kept << Object.new }
      rescue NoMemoryError
        kept.clear
        true
      end
      [raised, Array.new(300_000) { [] }.size]
    RUBY
  end

  def test_a_forked_worker_that_collects_shares_no_less_than_on_the_default_collector
    ["", "Process.warmup"].each do |preparation|
      code = <<~RUBY
        kept = Array.new(400_000) { |n| 3.times { "waste \#{n}" }; {id: n, name: "name \#{n}"} }
        #{preparation}
        IO.popen("-") do |worker|
          next worker.read.to_i if worker
          2_000_000.times { |n| [n, "request \#{n}"] }
          GC.start
          $stdout.syswrite(File.read("/proc/self/smaps_rollup")[/Shared_Dirty:\\s+(\\d+)/, 1])
          exit!(0)
        end
      RUBY
      assert_operator value_of(code), :>=, value_of(code, library: nil), preparation
    end
  end

  def test_buffers_that_are_freed_late_and_the_stacks_of_fibers_stay_few
    late, fibers = value_of(<<~RUBY)
      def peak(times) = Array.new(times) { yield; GC.stat(:external_bytes) }.max
      [peak(3000) { Holder.late(1 << 20) }, peak(20_000) { Fiber.new { Fiber.yield }.resume }]
    RUBY
    assert_operator late, :<, 24 << 20
    assert_includes (5 << 20)..(24 << 20), fibers
  end

  def test_bytes_that_are_never_taken_off_earn_little_headroom
    assert_operator value_of(<<~RUBY), :<, 128 << 20
      Holder.new.then { |kept| $kept = kept.declare(8 << 30) }
      GC.start
      GC.stat(:oldmalloc_increase_bytes_limit)
    RUBY
  end

  def test_a_workers_census_has_no_cycle_missing
    Dir.mktmpdir do |folder|
      worker = value_of("2.times { GC.start }; Process.wait(fork { GC.start })", options: "census=#{folder}/%p")
      out, status = Open3.capture2e("#{BUILD}/bin/rampgc", "census", "--expect", "missing==0", "#{folder}/#{worker}")
      assert_predicate status, :success?, out
      assert_operator JSON.parse(File.readlines("#{folder}/#{worker}").first)["parent_cycles"], :>=, 2
    end
  end
end
