# Has RDoc read the standard library and write its ri pages.
require "rdoc/rdoc"
require "tmpdir"

Dir.mktmpdir do |folder|
  Dir.chdir(RbConfig::CONFIG["rubylibdir"]) do
    RDoc::RDoc.new.document(["--quiet", "--ri", "--op", "#{folder}/ri", *Dir["**/*.rb"]])
  end
  puts Dir["#{folder}/**/*.ri"].size
end
