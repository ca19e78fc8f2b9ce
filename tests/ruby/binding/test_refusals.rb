require_relative "helper"
require "fileutils"

class TestRampgcRefusals < Test::Unit::TestCase
  include BindingHelper

  def test_a_bad_option_is_named
    out, status = Open3.capture2e({**CLEAN, "RAMPGC_OPTIONS" => "nursery=big"}, RUBY, "-e", "")
    assert_equal 1, status.exitstatus
    assert_match(/\Arampgc: RAMPGC_OPTIONS: nursery must be/, out)
  end

  def test_the_source_of_another_ruby_is_named
    Dir.mktmpdir do |source|
      FileUtils.mkdir_p("#{source}/include/ruby")
      File.write("#{source}/include/ruby/version.h", "#define RUBY_API_VERSION_MAJOR 4\n#define RUBY_API_VERSION_MINOR 0\n")
      out, status = Open3.capture2e("make", "-C", TOP, "ruby", "RUBY_SRC=#{source}", "BUILD=#{source}/build")
      refute_predicate status, :success?
      assert_include out, "RUBY_SRC is Ruby 4.0"
    end
  end

  # The stand-in for that Ruby has its version and its variables, and none of its functions.
  def load_into(version)
    library = "#{BUILD}/lib/ruby/librubygc.rampgc.so"
    variables = IO.popen(["readelf", "-rW", library], &:read).scan(/GLOB_DAT\s+\h+\s+(rb_\w+)/).flatten
    Dir.mktmpdir do |folder|
      File.write("#{folder}/ruby.c", <<~C)
        #include <dlfcn.h>
        const int ruby_api_version[] = {#{version.tr(".", ",")}};
        const char ruby_version[] = "#{version}";
        long #{variables.join(", ")};
        int main(void) { return dlopen("#{library}", RTLD_LAZY | RTLD_GLOBAL) ? 0 : 9; }
      C
      system("cc", "-rdynamic", "#{folder}/ruby.c", "-o", "#{folder}/ruby", exception: true)
      out, status = Open3.capture2e("#{folder}/ruby")
      assert_equal 1, status.exitstatus
      out
    end
  end

  def test_another_ruby_is_named_as_the_library_loads
    assert_match(/this is Ruby 4\.0\.1, .* built for the collector interface of Ruby 3\.4$/, load_into("4.0.1"))
    assert_match(/this Ruby 3\.4\.0 has no rb_gc_\w+,/, load_into("3.4.0"))
  end

  def test_the_verifier_names_the_type_that_missed_a_barrier
    code = "require 'holder'; liar = Holder.liar; 4.times { GC.start }; liar[0] = []; GC.start"
    out, status = Open3.capture2e({**CLEAN, "RAMPGC_OPTIONS" => "verify=1"}, RUBY, "-I#{BUILD}/ruby/extensions", "-e", code,
                                  rlimit_core: 0)
    refute_predicate status, :success?
    assert_match(/rampgc: missed barrier: .* liar 0x\h+ holds /, out.b)
  end
end
