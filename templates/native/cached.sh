#!/bin/sh
# Usage: cached.sh FOLDER COMPILER ARGUMENT...
# Compiles an object, or takes it from FOLDER if the same command has compiled the same text before. A proof goes back
# and forth between a few trees, so it meets most objects twice.
objects=$1
shift
output='' previous='' sources=0 implied='' compiles=''
for word do
  [ "$previous" != -o ] || output=$word
  case $word in --coverage | -ftest-coverage | -gsplit-dwarf | -E | -S | -M | -MM) exec "$@" ;; esac
  case $word in *.gch | *.pch | -include-pch | -Winvalid-pch | -fmodule* | *.[sS] | @*) exec "$@" ;; esac
  case $word in
    -c) compiles=yes ;;
    -o?*) exec "$@" ;;
    *.c | *.cc | *.cpp | *.cxx) sources=$((sources + 1)) implied=${word##*/} ;;
  esac
  previous=$word
done
if [ -z "$output" ] && [ -n "$compiles" ] && [ "$sources" = 1 ]; then
  output=${implied%.*}.o
  set -- "$@" -o "$output"
fi
case $output in *.o) ;; *) exec "$@" ;; esac

# This also writes the depfile. Columns are lost in its output, so the project's sources count too, up to a comment.
if ! "$@" -E 2> /dev/null || [ ! -s "$output" ] || grep -q incbin "$output"; then
  rm -f "$output"
  exec "$@"
fi
key=$({
  printf '%s\n' "$PWD" "$@"
  cat "$output"
  sed -n 's/^# 1 "\([^<].*\)"\( 1\)\{0,1\}$/\1/p' "$output" | sort -u | tr '\n' '\0' | xargs -0 cat 2> /dev/null |
    sed 's| *//.*||'
} | sha256sum | cut -c 1-40)
rm -f "$output"

if cp "$objects/$key" "$output" 2> /dev/null && [ "$(sha256sum < "$output")" = "$(cat "$objects/$key.sum" 2> /dev/null)" ]; then
  touch "$objects/$key" "$objects/$key.sum"
  exit 0
fi
rm -f "$output"
"$@" || exit
mkdir -p "$objects" && cp "$output" "$objects/$key" && sha256sum < "$output" > "$objects/$key.sum"
exit 0
