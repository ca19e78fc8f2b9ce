require "etc"
require "json"
require "open3"
require "test/unit"
require "tmpdir"

module BindingHelper
  BUILD = ENV.fetch("RAMPGC_TEST_BUILD")
  RUBY = "#{BUILD}/ruby/install/bin/ruby"
  TOP = File.expand_path("../../..", __dir__)
  # The test runner's own settings would lead that Ruby to another's libraries.
  CLEAN = {"RUBYLIB" => nil, "RUBYOPT" => nil}.freeze

  # Runs the code in a process of its own, and gives the value of its last expression.
  def value_of(code, options: nil, library: "rampgc", environment: {})
    script = "require 'json'; require 'holder'; puts JSON.generate(begin\n#{code}\nend)"
    out, status = Open3.capture2e({**CLEAN, **environment, "RAMPGC_OPTIONS" => options, "RUBY_GC_LIBRARY" => library},
                                  "timeout", "--signal=KILL", "120", RUBY, "-I#{BUILD}/ruby/extensions", "-W0", "-e", script)
    assert_predicate status, :success?, out
    JSON.parse(out, symbolize_names: true)
  end

  def needs_two_cores
    omit "the bridge thread is given this only where it has a core" if Etc.nprocessors < 2
  end
end
