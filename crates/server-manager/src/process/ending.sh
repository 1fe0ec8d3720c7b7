# Ends a process and its descendants.
end_with_children() {
  kill -STOP "$1" || return
  for child in $(cat /proc/"$1"/task/*/children || pgrep -P "$1"); do
    end_with_children "$child"
  done
  kill -KILL "$1"
}

# Ends whatever has the variable that $1 names. It may fork meanwhile, so repeat.
end_marked() {
  for _ in 1 2 3 4 5 6 7 8; do
    marked=$(grep -lsF "$1=" /proc/[0-9]*/environ)
    [ -n "$marked" ] || break
    for file in $marked; do
      file=${file#/proc/}
      end_with_children "${file%/environ}"
    done
  done
}
