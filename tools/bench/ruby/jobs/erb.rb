# Renders 20,000 orders into a page of 8 MB.
require "shop"

orders = Shop.orders(20_000)
15.times { puts Shop.page(orders).bytesize }
