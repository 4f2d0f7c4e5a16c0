#!/usr/bin/env bash
# Runs a command beside a throwaway Kubernetes control plane on loopback.
#
# The command finds an admin kubeconfig at $KFPOD_TEST_KUBECONFIG. There is no kubelet and no
# controller manager: nodes are made by hand, and pods are bound but never started.
set -euo pipefail

fail() {
  echo "error: $*" >&2
  exit 2
}

(($# > 0)) || fail "usage: $0 COMMAND [ARGUMENT...]"
for program in etcd kube-apiserver kube-scheduler kubectl openssl; do
  command -v "$program" >/dev/null ||
    fail "$program is not on PATH; \`make test-cluster\` installs it"
done

command -v python3 >/dev/null || fail "python3 is not on PATH"

dir=$(mktemp -d)
pids=()
# Nothing is worth saving, and the API server takes a minute to leave politely.
stop() {
  for pid in ${pids[@]+"${pids[@]}"}; do
    { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
  done
  rm -rf "$dir"
}
trap stop EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

start() {
  "$@" >"$dir/$1.log" 2>&1 &
  pids+=($!)
}

give_up() {
  tail -n 15 "$dir"/*.log >&2
  fail "$*"
}

# The kernel picks the ports, and all are held at once so that they differ.
read -r etcd_port peer_port api_port < <(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in held))')

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >"$dir/tokens.csv"
openssl genrsa -out "$dir/accounts.key" 2048 2>/dev/null
cat >"$dir/kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: test
clusters:
- name: test
  cluster:
    server: https://127.0.0.1:$api_port
    certificate-authority: $dir/certs/apiserver.crt
users:
- name: admin
  user:
    token: "$token"
contexts:
- name: test
  context: {cluster: test, user: admin}
END

start etcd --data-dir "$dir/etcd" \
  --listen-client-urls "http://127.0.0.1:$etcd_port" \
  --advertise-client-urls "http://127.0.0.1:$etcd_port" \
  --listen-peer-urls "http://127.0.0.1:$peer_port" \
  --initial-advertise-peer-urls "http://127.0.0.1:$peer_port" \
  --initial-cluster "default=http://127.0.0.1:$peer_port"

# The two plugins wait for controllers: one for a service account, one to lift a node's first taint.
start kube-apiserver --etcd-servers "http://127.0.0.1:$etcd_port" \
  --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$api_port" \
  --endpoint-reconciler-type none --service-cluster-ip-range 127.1.0.0/24 \
  --cert-dir "$dir/certs" --token-auth-file "$dir/tokens.csv" --authorization-mode RBAC \
  --service-account-key-file "$dir/accounts.key" \
  --service-account-signing-key-file "$dir/accounts.key" \
  --service-account-issuer "https://127.0.0.1:$api_port" \
  --disable-admission-plugins ServiceAccount,TaintNodesByCondition

deadline=$((SECONDS + 120))
until kubectl --kubeconfig "$dir/kubeconfig" --cache-dir "$dir/cache" --request-timeout 5s \
  get --raw /readyz >/dev/null 2>&1; do
  for pid in "${pids[@]}"; do
    kill -0 "$pid" 2>/dev/null || give_up "the control plane stopped while it started"
  done
  ((SECONDS < deadline)) || give_up "the API server was not ready within two minutes"
  sleep 0.3
done

start kube-scheduler --kubeconfig "$dir/kubeconfig" --leader-elect=false --secure-port 0

# KUBECONFIG is set too, so that a stray kubectl cannot reach the user's own cluster.
KFPOD_TEST_KUBECONFIG="$dir/kubeconfig" KUBECONFIG="$dir/kubeconfig" KUBECACHEDIR="$dir/cache" "$@"
