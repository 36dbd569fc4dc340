#!/usr/bin/env bash
# .ci/slurm-local.sh COMMAND...: run a command, as root, against a real one-node Slurm.
# It all happens in private namespaces with loopback only, so it touches no network and no real
# cluster's configuration.
set -euo pipefail

if [ "${1:-}" != --isolated ]; then
  exec unshare --net --mount bash "$0" --isolated "$@"
fi
shift

state=$(mktemp -d)
chmod 755 "$state"
daemons=()
finish() {
  timeout 5 scancel --me || true
  for pid in "${daemons[@]}"; do
    kill "$pid" && wait "$pid" || true
  done
  rm -rf "$state"
}
launch() {
  "$@" </dev/null >"$state/$1.log" 2>&1 &
  daemons=("$!" "${daemons[@]}") # stopped in reverse order
}
await() {
  for _ in {1..100}; do
    "$@" >/dev/null 2>&1 && return
    sleep 0.3
  done
  tail "$state"/*.log >&2
  return 1
}
node_is_idle() { [ "$(timeout 2 sinfo --noheader --format=%T)" = idle ]; }

ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo ignores a host that has only 127.0.0.1
# Job steps lose SLURM_CONF, so the file has to be in its usual place.
mount --bind "$state" /etc/slurm
trap finish EXIT

host=$(hostname --short)
cat >"$state/slurm.conf" <<CONF
ClusterName=blurfit
SlurmctldHost=$host(127.0.0.1)
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000 Gres=gpu:1
GresTypes=gpu
PartitionName=test Nodes=ALL Default=YES State=UP

SlurmUser=root
AuthInfo=socket=$state/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid

# No cgroups, MPI or mail, and no waiting between scheduling rounds.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
CONF
echo "Name=gpu File=/dev/zero" >"$state/gres.conf" # a stand-in, which Slurm schedules like a GPU
mkdir "$state/controller" "$state/node"

mungekey --create --keyfile="$state/munge.key"
launch munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munge.pid" --seed-file="$state/munge.seed"
await munge --no-input --socket="$state/munge.socket"
launch slurmctld -D
launch slurmd -D
await node_is_idle
"$@"
