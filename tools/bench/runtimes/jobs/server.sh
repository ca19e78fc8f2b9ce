# shellcheck shell=bash
# A Crystal HTTP server, under a fixed number of requests on loopback.

REQUESTS=32000
CONNECTIONS=64

prepare() {
    [[ shop -nt $JOBS/shop.cr ]] ||
        crystal build --release -Dwithout_openssl -Dwithout_zlib "$JOBS/shop.cr" -o shop
    echo '{"note": "Leave it <behind> the gate", "lines": [{"product": 17, "count": 2},
        {"product": 4021, "count": 1}, {"product": 977, "count": 12}]}' >order.json
}

run() {
    measured ./shop
}

# Leaves the 99th percentile of latency, in ms, before the server ends.
load() {
    # It must not outlive a server that fails to start, or it would load the next one as well.
    until [[ -s port.out ]]; do kill -0 $$ 2>/dev/null && sleep 0.01 || return; done
    local url
    url=http://127.0.0.1:$(<port.out)
    hey -cpus 1 -n $REQUESTS -c $CONNECTIONS -m POST -T application/json -D order.json \
        "$url/orders" >hey.out
    grep -q "\[200\].$REQUESTS responses" hey.out || { cat hey.out >&2 && return 1; }
    LC_ALL=C awk '$1 == "99%" { print 1000 * $3 }' hey.out >latency.out
    hey -n 1 -c 1 "$url/quit" >/dev/null
}
