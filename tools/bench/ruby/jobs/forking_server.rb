# An HTTP server that loads 100 MiB and forks two workers. Each ends with a full collection, and the
# parent lives until then, so that the workers' figures show what they still share with it.
require "shop"

ORDERS = 90_000
WORKERS = 2
listener = TCPServer.new("127.0.0.1", 0)
client = Shop.start_client(listener.addr[1], connections: WORKERS, requests: 20_000, orders: ORDERS, put_share: 0.1)
table = Shop.orders(ORDERS).to_h { |order| [order["id"], order] }
GC.start
WORKERS.times do
  fork do
    Shop.serve(listener.accept, table)
    GC.start
  end
end
exit!(Process.waitall.all? { |_, status| status.success? })
