#!/usr/bin/env bash
# Runs a throwaway one-node Kubernetes cluster in private network, mount and pid namespaces, with no route
# out. Needs root. Its network plugin accepts a NetworkPolicy and does not enforce it.
# usage: cluster.sh FOLDER PROGRAMS IMAGES    (writes FOLDER/admin; killing this process ends everything)
set -euo pipefail
if [ $$ != 1 ]; then
    exec env -i PATH="$2:/usr/sbin:/usr/bin:/sbin:/bin" HOME="$1" setpriv --pdeathsig KILL \
        unshare --net --mount --pid --uts --fork --kill-child --mount-proc bash "$0" "$@"
fi
folder=$1 images=$3
cd "$folder"
mkdir -p cni log
hostname node
for path in /run /var/lib /var/log /opt; do mount -t tmpfs tmpfs $path; done
# The kubelet wants these set for the whole machine. It sees private stand-ins, and may not write them.
for setting in vm/overcommit_memory=1 kernel/panic=10 kernel/panic_on_oops=1; do
    stand_in=/run/$(basename "${setting%=*}")
    echo "${setting#*=}" >"$stand_in"
    mount --bind "$stand_in" "/proc/sys/${setting%=*}"
done
mount --make-rshared /
ip link set lo up
ip link add node0 type bridge
ip address add 10.99.0.1/24 dev node0
ip link set node0 up
for controller in cpu cpuacct cpuset memory devices freezer blkio pids systemd; do
    mkdir -p /sys/fs/cgroup/$controller/deerflow-cluster
done

openssl genrsa -out accounts.key 2048
openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=cluster -days 2 \
    -addext subjectAltName=IP:127.0.0.1,IP:10.99.0.1
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
cat >admin <<END
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $folder/tls.crt}}]
users: [{name: test, user: {token: "$token"}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
END
cat >cni/10.conflist <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0",
 "isDefaultGateway": true, "ipMasq": false, "ipam": {"type": "host-local", "subnet": "10.99.1.0/24"}}]}
END
cat >containerd.toml <<END
version = 2
root = "$folder/containerd"
state = "/run/containerd"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/pause:test"
  restrict_oom_score_adj = true
  disable_hugetlb_controller = true
  disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"
  conf_dir = "$folder/cni"
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 10.99.0.1
authentication: {anonymous: {enabled: false}, webhook: {enabled: false}, x509: {clientCAFile: $folder/tls.crt}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupRoot: /deerflow-cluster
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
evictionHard: {memory.available: 100Mi}
failCgroupV1: false
failSwapOn: false
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
oomScoreAdj: 0
podPidsLimit: 1024
protectKernelDefaults: true
resolvConf: ""
volumePluginDir: $folder/volume-plugins
volumeStatsAggPeriod: 5s
END

peer=http://127.0.0.1:2380 store=http://127.0.0.1:2379
etcd --data-dir /run/etcd --listen-client-urls $store --advertise-client-urls $store --listen-peer-urls $peer \
    --initial-advertise-peer-urls $peer --initial-cluster default=$peer &>log/etcd &
containerd --config containerd.toml &>log/containerd &
kube-apiserver --etcd-servers=$store --bind-address=0.0.0.0 --advertise-address=10.99.0.1 \
    --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv --authorization-mode=RBAC \
    --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
    --service-account-issuer=https://127.0.0.1:6443 --service-cluster-ip-range=10.99.2.0/24 \
    --kubelet-preferred-address-types=InternalIP --kubelet-client-certificate=tls.crt \
    --kubelet-client-key=tls.key &>log/api &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done
tar -C "$images" -c . | ctr --namespace k8s.io images import -
until kubectl --kubeconfig admin get --raw /readyz &>/dev/null; do sleep 1; done
kube-controller-manager --kubeconfig admin --leader-elect=false --secure-port=0 --root-ca-file=tls.crt \
    --controllers=serviceaccount,resourcequota,nodelifecycle,namespace,root-ca-certificate-publisher-controller \
    &>log/controllers &
kube-scheduler --kubeconfig admin --leader-elect=false --secure-port=0 &>log/scheduler &
kubelet --config kubelet.yaml --kubeconfig admin --root-dir "$folder/kubelet" --cert-dir "$folder/pki" \
    --node-ip 10.99.0.1 &>log/kubelet &
wait
