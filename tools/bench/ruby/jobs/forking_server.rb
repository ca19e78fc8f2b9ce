# An HTTP server that loads 100 MiB and forks two workers. Each ends with a GC.start, which is not
# counted as a pause, to show what it still shares with its parent after a full collection.
require "shop"

ORDERS = 90_000
WORKERS = 2
listener = TCPServer.new("127.0.0.1", 0)
client = Shop.start_client(listener.addr[1], connections: WORKERS, requests: 20_000, orders: ORDERS, put_share: 0.1)
table = Shop.orders(ORDERS).to_h { |order| [order["id"], order] }
WORKERS.times do
  fork do
    Shop.serve(listener.accept, table)
    Meter.stop_timing
    GC.start
  end
end
abort "a worker failed" unless Process.waitall.all? { |_, status| status.success? }
