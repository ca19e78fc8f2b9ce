# The data and the pages that the jobs work on.
require "erb"
require "json"
require "socket"

module Shop
  WORDS = %w[amber birch cedar delta ember fjord grove heron inlet jetty knoll lichen marsh north
             osprey pebble quartz ridge spruce tundra upland valley willow yarrow].freeze

  PAGE = <<~HTML
    <table>
    <% orders.each do |order| %>
      <tr id="order-<%= order["id"] %>" class="<%= order["tags"].join(" ") %>">
        <td><%= ERB::Util.h(order["customer"]["name"].split.map(&:capitalize).join(" ")) %></td>
        <td><%= ERB::Util.h(order["note"][0, 40]) %></td>
        <% order["lines"].sort_by { |line| line["sku"] }.each do |line| %>
          <td><%= line["sku"].upcase %> <%= format("%.2f", line["price"] * line["count"]) %></td>
        <% end %>
      </tr>
    <% end %>
    </table>
  HTML

  ERB.new(PAGE).def_method(singleton_class, "page(orders)")

  def self.words(random, count) = Array.new(count) { WORDS.sample(random:) }

  def self.order(id, random)
    {
      "id" => id,
      "customer" => {"name" => words(random, 2).join(" "), "email" => "#{words(random, 2).join(".")}@example.com"},
      "note" => words(random, random.rand(2..30)).join(" "),
      "tags" => words(random, random.rand(4)).map(&:dup),
      "lines" => Array.new(random.rand(1..4)) do
        {"sku" => "#{WORDS.sample(random:)}-#{random.rand(10_000)}", "count" => random.rand(1..9),
         "price" => random.rand(10_000) / 100.0}
      end,
    }
  end

  def self.orders(count)
    random = Random.new(1)
    Array.new(count) { |id| order(id, random) }
  end

  # Answers one connection's requests: GET /orders/N renders a page, and PUT replaces an order.
  def self.serve(socket, table)
    while (request = socket.gets("\r\n\r\n"))
      first, *lines = request.split("\r\n")
      verb, path = first.split
      headers = lines.to_h { |line| line.split(": ", 2) }
      id = path[/\d+/].to_i
      table[id] = JSON.parse(socket.read(headers["Content-Length"].to_i)) if verb == "PUT"
      body = verb == "PUT" ? JSON.generate(table[id]) : page(Array.new(20) { |n| table[(id + n * 7919) % table.size] })
      socket.write("HTTP/1.1 200 OK\r\nContent-Length: #{body.bytesize}\r\n\r\n#{body}")
    end
  ensure
    socket.close
  end

  # A process that makes the requests. Fork it before the server has grown. It prints how many it had answered.
  def self.start_client(port, connections:, requests:, orders:, put_share:)
    fork do
      answered = Array.new(connections) do |number|
        Thread.new do
          random = Random.new(number)
          bodies = Array.new(50) { |id| JSON.generate(order(id, random)) }
          socket = TCPSocket.new("127.0.0.1", port)
          (requests / connections).times.count do
            body = random.rand < put_share ? bodies.sample(random:) : ""
            socket.write("#{body.empty? ? "GET" : "PUT"} /orders/#{random.rand(orders)} HTTP/1.1\r\n" \
                         "Host: localhost\r\nContent-Length: #{body.bytesize}\r\n\r\n#{body}")
            socket.read(socket.gets("\r\n\r\n")[/Content-Length: (\d+)/, 1].to_i)
          end.tap { socket.close }
        end
      end.sum(&:value)
      puts answered
      $stdout.flush
      exit!(0)
    end
  end
end
