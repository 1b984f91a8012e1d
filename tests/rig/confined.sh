# Usage: confined.sh TOOLS FOLDER COMMAND...
# It runs as root in new mount and PID namespaces. The command gets a throw-away /etc, /tmp and home, an
# environment that has nothing of ours, and FOLDER as the one place where it can write anything that lasts.
set -e
tools=$1 folder=$2
shift 2
mount -t tmpfs none /mnt
mkdir /mnt/tools /mnt/node /mnt/folder /mnt/home
mount --bind "$tools" /mnt/tools
[ ! -d "$tools/node" ] || mount --bind "$tools/node" /mnt/node
mount --bind "$folder" /mnt/folder
for it in /tmp /home /root /run /etc; do mount -t tmpfs none $it; done
echo "127.0.0.1 localhost" > /etc/hosts
mkdir -p "$folder"
mount --bind /mnt/folder "$folder"
chown 1000:1000 /mnt/home "$folder"
cd /mnt/home
# A change of user clears the signal that `unshare --kill-child` has set, so it is set again.
exec setpriv --reuid=1000 --regid=1000 --clear-groups --pdeathsig=KILL env -i HOME=/mnt/home "$@"
