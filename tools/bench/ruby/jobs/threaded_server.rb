# An HTTP server with a thread for each connection, over a table of 200 MiB that requests replace.
require "shop"

ORDERS = 180_000
CONNECTIONS = 8
listener = TCPServer.new("127.0.0.1", 0)
client = Shop.start_client(listener.addr[1], connections: CONNECTIONS, requests: 160_000, orders: ORDERS, put_share: 0.9)
table = Shop.orders(ORDERS).to_h { |order| [order["id"], order] }
Array.new(CONNECTIONS) { Thread.new(listener.accept) { |socket| Shop.serve(socket, table) } }.each(&:join)
Process.wait(client)
