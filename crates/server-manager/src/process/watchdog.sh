# Ends one process tree once its input closes, which the kernel sees to however the host dies.
# $1 names the variable that marks the tree's processes; the first line of input is its leader.
# $2, if given, is the tree's own temporary folder.
trap '' HUP INT TERM
read -r leader
read -r _

if [ -n "$leader" ]; then
  end_with_children "$leader"
  kill -KILL "-$leader"
fi

# What left both the group and its parent still carries the mark.
end_marked "$1"

[ -z "$2" ] || rm -rf -- "$2"
