# Ends one process tree once its input closes, which the kernel sees to however the host dies.
# $1 names the variable that marks the tree's processes; the first line of input is its leader.
# $2, if given, is the tree's own temporary folder.
trap '' HUP INT TERM
read -r leader
read -r _

end_with_children() {
  kill -STOP "$1" || return
  for child in $(cat /proc/"$1"/task/*/children || pgrep -P "$1"); do
    end_with_children "$child"
  done
  kill -KILL "$1"
}

if [ -n "$leader" ]; then
  end_with_children "$leader"
  kill -KILL "-$leader"
fi

# What left both the group and its parent still carries the mark. It may fork meanwhile, so repeat.
for _ in 1 2 3 4 5 6 7 8; do
  marked=$(grep -lsF "$1=" /proc/[0-9]*/environ)
  [ -n "$marked" ] || break
  for file in $marked; do
    file=${file#/proc/}
    end_with_children "${file%/environ}"
  done
done

[ -z "$2" ] || rm -rf -- "$2"
