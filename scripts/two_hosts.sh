#!/bin/sh
# Train on two pretend hosts that share no memory and talk over TCP, and compare with training in one process.
#
#     scripts/two_hosts.sh [PYTHON]
#
# Then train a sharded model under torchrun, kill a rank, and compare the restarted job with an unbroken one.
#
# PYTHON, by default that of `make test`, must have rushlight[distributed]. Needs Linux with user namespaces, `unshare`
# and `ip`. It runs inside namespaces of its own, so it needs no root, and leaves no process or interface behind.
set -eu
script=$(realpath "$0")
train=$(dirname "$script")/../tests/distributed/programs/train.py

case ${1-} in
--on)
    # Stands in for ssh. The host gets its own network, name and shared memory.
    shift
    host=$1
    shift
    exec ip netns exec "$host" unshare --uts --ipc --mount \
        sh -c "hostname $host && mount -t tmpfs tmpfs /dev/shm && $*"
    ;;
--inside) python=$2 ;;
*)
    python=$("${1:-$(dirname "$script")/../.venv/bin/python}" -c 'import sys; print(sys.executable)')
    exec unshare --map-root-user --net --mount --pid --fork --kill-child --mount-proc "$script" --inside "$python"
    ;;
esac

mount -t tmpfs tmpfs /run
mkdir /run/job
cd /run/job
ip link add name wire1 type veth peer name wire2
for n in 1 2; do
    ip netns add "host$n"
    ip link set "wire$n" netns "host$n"
    ip -n "host$n" address add "10.0.0.$n/24" dev "wire$n"
    ip -n "host$n" link set "wire$n" up
    ip -n "host$n" link set lo up
    echo "10.0.0.$n host$n" >>hosts
done
mount --bind hosts /etc/hosts
printf '#!/bin/sh\nexec "%s" --on "$@"\n' "$script" >on
chmod +x on
export OMP_NUM_THREADS=1 RUSHLIGHT_JOB_KEY="${RUSHLIGHT_JOB_KEY:-$(od -An -N16 -tx8 /dev/urandom | tr -d " ")}"
run="$python -m rushlight run $train"

sent() { ip netns exec host2 cat /sys/class/net/wire2/statistics/tx_bytes; }

check() {
    "$python" - "$1" "$(($(sent) - before))" <<'END'
import sys, rushlight as rl
name, sent = sys.argv[1], int(sys.argv[2])
ours, alone = (rl.load(f"{each}.pt")["model"] for each in (name, "alone"))
gap = max((ours[key] - alone[key]).abs().max().item() for key in alone)
print(f"{name}: host2 sent {sent} bytes, and the weights are within {gap:.1e} of one process's")
sys.exit(not (gap <= 1e-5 and sent > 16 * 4 * 243))  # 16 steps of 243 gradients
END
}

$run alone.pt

before=$(sent)
./on host1 "$(dirname "$python")/mpiexec" -launcher rsh -launcher-exec "$PWD/on" -hosts host1:2,host2:2 -n 4 \
    "$run" mpiexec.pt
check mpiexec

before=$(sent)
meeting="MASTER_ADDR=host1 MASTER_PORT=29500 WORLD_SIZE=2"
./on host2 "$meeting RANK=1 $run by_hand.pt" &
./on host1 "$meeting RANK=0 $run by_hand.pt"
wait $!
check by_hand

# As Debian does, each host now resolves its own name to loopback.
printf '127.0.1.1 host1\n10.0.0.2 host2\n' >host1.hosts
printf '10.0.0.1 host1\n127.0.1.1 host2\n' >host2.hosts
torchrun="$python -m rushlight run -m torch.distributed.run --nnodes 2 --max-restarts 1"
torchrun="$torchrun --rdzv-backend c10d --rdzv-endpoint host1:29400 $(dirname "$train")/resuming.py"
for arguments in unbroken "resumed 5"; do
    ./on host2 "mount --bind host2.hosts /etc/hosts && $torchrun $arguments" &
    ./on host1 "mount --bind host1.hosts /etc/hosts && $torchrun $arguments"
    wait $!
done
cmp unbroken.txt resumed.txt
echo "the restarted job has the unbroken one's weights"
