# Runs a command inside a wrapper, and ends it there once its input closes.
# $1 names the variable that marks its processes, and $2 is its folder. $3 is the length of its
# input, or empty for a server, whose input has no end. The command follows.
lw_mark=$1 lw_folder=$2 lw_length=$3
shift 3

# The input begins with variables, one a line, and an empty line. Others could read arguments.
while :; do
  IFS= read -r lw_line || { echo "the wrapper does not pass its input on" >&2; exit 125; }
  case $lw_line in
    '') break ;;
    # A shell cannot export every name.
    *=*) lw_line=$(printf %b "$lw_line") && command export "$lw_line" || set -- env "$lw_line" "$@" ;;
    *) command unset "$lw_line" ;;
  esac 2>/dev/null
done
cd "$lw_folder" || exit 125
[ -w "$TMPDIR" ] || unset TMPDIR

feed() {
  exec <&3 2>/dev/null
  PATH=/usr/bin:/bin:$PATH
  if [ -z "$lw_length" ]; then cat; else head -c "$lw_length"; fi
  exec >/dev/null
  cat
  end_marked "$lw_mark"
}

# Marks set the output apart from whatever the wrapper prints, and the last has the status.
[ -z "$lw_length" ] || printf '%s:' "$lw_mark"
exec 3<&0
(feed &) | { export "$lw_mark=1"; exec "$@" 3<&-; }
lw_status=$?
[ -z "$lw_length" ] || printf '%s %s;' "$lw_mark" "$lw_status"
exit "$lw_status"
