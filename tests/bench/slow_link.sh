#!/usr/bin/env bash
# Usage: tests/bench/slow_link.sh [BENCH_ARGUMENT...]
#
# Runs `yonder bench` between two network namespaces whose link has a round trip of 5 ms. It needs
# root, iproute2, vde-switch and vde-wirefilter, and touches no network but its own.
set -euo pipefail
bin=$(dirname "$(readlink -f "$0")")/../../build/release/bin
if [[ ${1-} != --inside ]]; then
  exec unshare --net --mount --pid --fork --mount-proc "$0" --inside "$@"
fi
shift

# All that starts here ends with this process namespace.
mount -t tmpfs none /run
ip netns add server
ip link set lo up
for tap in near far; do ip tuntap add "$tap" mode tap; done
vde_switch --daemon --hub --tap near --sock /run/hub </dev/null
sleep infinity | wirefilter -v /run/hub:tap://far -d 2.5 >/dev/null &
ip link set far up
until ip link show far | grep -q LOWER_UP; do sleep 0.1; done
ip link set far netns server
ip address add 192.0.2.1/24 dev near
ip link set near up
ip -n server address add 192.0.2.2/24 dev far
ip -n server link set far up

ip netns exec server "$bin/yonder" bench --serve-raw-tcp 192.0.2.2:7412 >/dev/null &
ip netns exec server "$bin/yonderd" --insecure --listen 192.0.2.2:7411 --log-level warn >/run/ready &
until [[ -s /run/ready ]]; do sleep 0.1; done
"$bin/yonder" bench --server 192.0.2.2:7411 --raw-tcp 192.0.2.2:7412 "$@"
