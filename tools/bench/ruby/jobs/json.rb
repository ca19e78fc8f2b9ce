# Parses, edits and writes a JSON document of 17 MB.
require "shop"

text = JSON.generate(Shop.orders(50_000))
12.times do
  orders = JSON.parse(text)
  orders.each { |order| order["total"] = order["lines"].sum { |line| line["price"] * line["count"] } }
  puts JSON.generate(orders).bytesize
end
