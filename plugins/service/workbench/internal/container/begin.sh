# Runs a program under a mark: MARK FOLDER PROGRAM... The mark's file has its variables, and is gone if it was ended first.
PATH=$HOME/.local/bin:$PATH
. "/dev/shm/$1" || exit 126
rm -f "/dev/shm/$1"
export REEF_MARK="$1"
cd "$2" || exit 126
shift 2
exec "$@"
