# A shop that keeps its customers' latest orders in memory. Each request parses an order, puts it
# in place of a customer's oldest, and answers with a statement in JSON that holds a page of HTML.
require "html"
require "http/server"
require "json"

CUSTOMERS = 20_000
PRODUCTS  =  5_000
KEPT      =      6

record Product, name : String, cents : Int32

class Line
  include JSON::Serializable
  property product : Int32
  getter count : Int32

  def initialize(@product, @count)
  end
end

class Order
  include JSON::Serializable
  getter note : String, lines : Array(Line)

  def initialize(@note, @lines)
  end
end

class Shop
  getter served = 0, digest = 0_u64

  @products : Array(Product) = Array.new(PRODUCTS) { |n| Product.new("Bolt & nut M#{n}", 5 + n % 900) }
  @orders = Hash(String, Deque(Order)).new

  def initialize
    CUSTOMERS.times do |customer|
      @orders["customer-#{customer}"] = Deque.new(KEPT) do |age|
        lines = Array.new(3) { |n| Line.new((customer * 31 + age * 7 + n) % PRODUCTS, 1 + n) }
        Order.new("Order #{age} of customer #{customer}", lines)
      end
    end
  end

  # The load sends one body again and again, so the count of requests varies it. Nothing here
  # yields, which makes the digest independent of how connections interleave.
  def place(order)
    @served += 1
    order.lines.each { |line| line.product = (line.product + @served) % PRODUCTS }
    name = "customer-#{@served.to_i64 * 7919 % CUSTOMERS}"
    orders = @orders[name]
    orders.shift
    orders << order
    statement = {customer: name, orders: orders.to_a, page: page(name, orders)}.to_json
    statement.each_byte { |byte| @digest = @digest &* 31 &+ byte }
    statement
  end

  private def page(name, orders)
    sections = orders.map do |order|
      "<h2>#{HTML.escape(order.note)}</h2><table>#{order.lines.map { |line| row(line) }.join}</table>"
    end
    "<h1>#{HTML.escape(name)}</h1>#{sections.join('\n')}"
  end

  private def row(line)
    product = @products[line.product]
    euros, cents = (product.cents * line.count).divmod(100)
    "<tr><td>#{HTML.escape(product.name)}<td>#{line.count}<td>#{euros}.#{cents.to_s.rjust(2, '0')}"
  end
end

shop = Shop.new
done = Channel(Nil).new
server = HTTP::Server.new do |context|
  if context.request.path == "/quit"
    done.send nil
  else
    statement = shop.place(Order.from_json(context.request.body.not_nil!.gets_to_end))
    context.response.content_type = "application/json"
    context.response.content_length = statement.bytesize
    context.response << statement
  end
end
File.write("port.out", server.bind_unused_port("127.0.0.1").port)
spawn server.listen
done.receive
puts "#{shop.served} orders, digest #{shop.digest}"
