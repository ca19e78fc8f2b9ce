# Dumps and loads a YAML document of 3 MB.
require "shop"
require "yaml"

orders = Shop.orders(8_000)
2.times do
  text = YAML.dump(orders)
  orders = YAML.load(text)
  puts text.bytesize
end
