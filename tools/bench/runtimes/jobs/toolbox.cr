# Only compiled, never run. The compiler types just what is called, so this calls a lot.
require "big"
require "compiler/crystal/syntax"
require "compiler/crystal/formatter"
require "compress/zip"
require "csv"
require "http"
require "json"
require "log"
require "oauth2"
require "option_parser"
require "uuid"
require "xml"
require "yaml"

record Entry, name : String, tags : Set(String), at : Time, sizes : Hash(String, Float64) do
  include JSON::Serializable
  include YAML::Serializable
end

def convert(kind, text)
  case kind
  when "crystal" then Crystal.format(text) + Crystal::Parser.parse(text).clone.to_s
  when "csv"     then CSV.parse(text).transpose.sort.to_pretty_json
  when "entries" then Array(Entry).from_yaml(text).group_by(&.at.year).to_json
  when "json"    then JSON.parse(text).to_yaml + Entry.from_json(text).to_yaml
  when "number"  then (BigDecimal.new(text) ** 3 / text.to_big_i).to_s
  when "token"   then OAuth2::Client.new(text, "", "").get_access_token_using_client_credentials.to_json
  when "xml"     then XML.parse(text).xpath_nodes("//*").map(&.name).tally.pretty_inspect
  when "yaml"    then YAML.parse(text).to_json
  when "zip"     then Compress::Zip::File.open(text, &.entries.join(&.open(&.gets_to_end)))
  end
end

# Expanded when it is typed, so the compiler prints the classes that it has come to know.
def list_classes
  {% puts Reference.all_subclasses.map(&.name.stringify).sort.join("\n") %}
end

OptionParser.parse { |parser| parser.on("-v", "log more") { Log.setup(:debug) } }
sockets = HTTP::WebSocketHandler.new { |socket| socket.on_message { socket.send UUID.random.to_s } }
handlers = [HTTP::LogHandler.new, HTTP::CompressHandler.new, sockets]
HTTP::Server.new(handlers) do |context|
  context.response << convert(context.request.query_params["kind"], context.request.body.to_s)
end.listen(0)
list_classes
