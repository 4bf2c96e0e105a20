#!/usr/bin/env bash
# Runs a throwaway Docker engine in private network, mount and pid namespaces, with no route out. Needs root.
# usage: engine.sh FOLDER    (the socket is FOLDER/docker.sock; killing this process ends everything)
set -euo pipefail
if [ $$ != 1 ]; then
    exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin setpriv --pdeathsig KILL \
        unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$1"
fi
folder=$1
for path in /run /opt; do mount -t tmpfs tmpfs $path; done
ip link set lo up
echo "{\"deprecated-key-path\": \"$folder/key.json\"}" >"$folder/daemon.json"
dockerd --config-file "$folder/daemon.json" --data-root "$folder/data" --exec-root /run/docker \
    --pidfile /run/docker.pid --host "unix://$folder/docker.sock" --cgroup-parent /deerflow-engine \
    --bip 10.98.0.1/24 --dns 10.98.0.1 --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false &
wait
