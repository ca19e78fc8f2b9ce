require_relative "helper"

class TestRampgcObjects < Test::Unit::TestCase
  include BindingHelper

  def test_an_extension_without_barriers_loses_nothing_and_stays_on_rubys_threads
    wrong, strays, freed = value_of(<<~RUBY, options: "verify=1,stress=20000,mark_threads=2")
      holders = Array.new(2000) { Holder.new }
      wrong = 0
      100.times do |round|
        holders.each_with_index do |holder, n|
          wrong += 1 if round > 0 && holder[0] != ["\#{round - 1} \#{n}"]
          holder[0] = ["\#{round} \#{n}"]
          Holder.new[1] = holder
        end
        GC.compact if round % 30 == 0
      end
      GC.start
      [wrong, Holder.calls_on_collector_threads, Holder.freed]
    RUBY
    assert_equal [0, 0], [wrong, strays]
    assert_includes 199_990..200_000, freed
  end

  def test_large_tables_keep_what_is_stored_in_them
    assert_equal [0, 0], value_of(<<~RUBY, options: "verify=1,stress=30000")
      array = Array.new(50_000) { |n| [n.to_s] }
      hash = (0...50_000).to_h { |n| [n.to_s, [n.to_s]] }
      random = Random.new(1)
      400_000.times do |step|
        n = random.rand(50_000)
        next [step] unless step % (step < 300_000 ? 200 : 2) == 0
        array[n] = [n.to_s]
        hash.delete(n.to_s)
        hash[n.to_s] = [n.to_s]
      end
      [array.each_with_index.count { |value, n| value != [n.to_s] }, hash.count { |key, value| value != [key] }]
    RUBY
  end

  def test_ids_finalizers_and_weak_maps_follow_objects_that_move
    moved, *same, finalized = value_of(<<~RUBY)
      finalized = []
      note = finalized.method(:<<)
      weak = ObjectSpace::WeakMap.new
      by_identity = {}.compare_by_identity
      objects = Array.new(3000) { |n| Object.new.tap { |o| weak[o] = n; ObjectSpace.define_finalizer(o, note) } }
      objects.first(100).each { |object| by_identity[object] = true }
      ids = objects.map(&:object_id)
      ObjectSpace._id2ref(ids.first)
      moved = GC.verify_compaction_references[:moved][:T_OBJECT]
      same = [objects.map(&:object_id) == ids, ids.map { |id| ObjectSpace._id2ref(id) } == objects,
              objects.map { |object| weak[object] } == (0...3000).to_a, objects.first(100).all?(by_identity.to_proc)]
      objects.clear
      by_identity.clear
      GC.start
      [moved, *same, (finalized & ids).size]
    RUBY
    assert_operator moved, :>, 2800
    assert_equal [true] * 4, same
    assert_includes 2990..3000, finalized
  end

  def test_ids_and_cycles_go_on_after_the_table_of_ids_could_not_grow
    raised, cycles, lost = value_of(<<~RUBY)
      kept = Array.new(1_100_000) { Object.new }
      ObjectSpace._id2ref(kept.first.object_id)
      1_040_000.times { |n| kept[n].object_id }
      GC.start
      used = File.read("/proc/self/status")[/VmData:\\s+(\\d+)/, 1].to_i << 10
      Process.setrlimit(:DATA, used + (40 << 20), Process::RLIM_INFINITY)
      raised = begin
        kept.each(&:object_id) && false
      rescue NoMemoryError
        true
      end
      Process.setrlimit(:DATA, Process::RLIM_INFINITY)
      before = GC.count
      5_000_000.times { Object.new }
      [raised, GC.count - before, kept.count { |object| !ObjectSpace._id2ref(object.object_id).equal?(object) }]
    RUBY
    assert_equal [true, 0], [raised, lost]
    assert_operator cycles, :>, 0
  end

  def test_compaction_gives_blocks_back
    before, after = value_of(<<~RUBY)
      kept = Array.new(1_000_000) { |n| [n] }
      kept.select! { |(n)| n % 10 == 0 }
      GC.start
      [GC.stat(:heap_allocated_pages), (GC.compact && GC.stat(:heap_allocated_pages))]
    RUBY
    assert_operator after, :<, before / 4
  end

  # Only one Ractor has fibers, since Ruby 3.4 does not lock their pool of stacks.
  def test_ractors_fibers_and_threads_allocate_at_once
    assert_equal [true] * 6, value_of(<<~RUBY, options: "verify=1,stress=20000")
      def churn
        kept = {}
        30_000.times { |n| kept[n % 2000] = yield(n) }
        kept.all? { |n, (text, time)| text.to_i % 2000 == n && time.to_i == text.to_i }
      end
      ractors = Array.new(3) { Ractor.new { churn { |n| [n.to_s, Time.at(n)] } } }
      threads = Array.new(3) do
        Thread.new do
          source = Enumerator.new { |out| 30_000.times { |n| out << [n.to_s, Time.at(n)] } }
          churn { source.next }
        end
      end
      threads.map(&:value) + ractors.map(&:take)
    RUBY
  end

  def test_a_machine_stack_that_overflows_in_an_allocation_is_an_exception
    assert_equal 60, value_of(<<~RUBY, options: "nursery=64k", environment: {"RUBY_FIBER_MACHINE_STACK_SIZE" => "1"})
      def descend = [1].each { Array.new(20) { "x" * 600 }.then { descend } }
      60.times.count do |depth|
        Fiber.new { (0..depth).inject(-> { descend }) { |inner, _| -> { inner.call } }.call }.resume
      rescue SystemStackError
        true
      end
    RUBY
  end

  def test_a_ractor_that_allocates_while_it_passes_a_stop_by_waits_for_the_cycle
    assert_equal 200_000, value_of(<<~RUBY)
      require "date"
      Ractor.new { loop { Time.now && Object.new } }
      200_000.times.count { Ractor.make_shareable(Date.new(10**30, 1, 1)).year == 10**30 }
    RUBY
  end

  def test_a_child_collects_though_another_ractor_was_allocating_at_the_fork
    assert_equal 40, value_of(<<~RUBY)
      Ractor.new { loop { Time.now && Object.new } }
      40.times.count { Process.wait2(fork { 100_000.times { Object.new }; GC.start; exit!(0) }).last.success? }
    RUBY
  end

  # Ruby fills the new array in without a barrier, several cycles after it made it.
  def test_an_array_that_is_moved_to_a_ractor_arrives_whole
    assert_equal [0] * 5, value_of(<<~RUBY)
      Array.new(5) do
        ractor = Ractor.new do
          strings = Ractor.receive
          GC.start(full_mark: false)
          20_000.times { +"junk" }
          strings.each_with_index.count { |string, n| string != "s\#{n}" }
        end
        ractor.send(Array.new(100_000) { |n| "s\#{n}" }, move: true).take
      end
    RUBY
  end

  def test_code_that_is_being_loaded_or_compiled_keeps_its_literals
    assert_equal 7, value_of(<<~RUBY, options: "verify=1,stress=200")
      source = Array.new(200) { |n| "def m\#{n} = ['a\#{n}', /b\#{n}/, \#{n}r].last" }.join("\n")
      RubyVM::InstructionSequence.load_from_binary(RubyVM::InstructionSequence.compile(source).to_binary).eval
      m7.to_i
    RUBY
  end

  def test_another_extensions_thread_hook_may_allocate
    ["", "GC.start(immediate_mark: false); Array.new(10_000) { [] }; GC.start"].each do |marking_before|
      assert_equal true, value_of(<<~RUBY)
        kept = []
        #{marking_before}
        Holder.allocate_when_resumed(5000)
        reader, _writer = IO.pipe
        1000.times { 500.times { kept << [kept.size] }; IO.select([reader], nil, nil, 0.0002) }
        kept.each_with_index.all? { |(number), n| number == n }
      RUBY
    end
  end
end
