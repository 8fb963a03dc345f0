#!/bin/sh
# A notebook for one project, kept in the file that PROJECT_NOTES names.
set -eu
file=${PROJECT_NOTES:?}

usage() {
    echo 'Usage: project-notes list | add TEXT | remove NUMBER' >&2
    exit 2
}

notes() {
    [ ! -e "$file" ] || cat "$file"
}

case ${1-} in
list)
    notes | awk '{ print NR ". " $0 } END { if (!NR) print "There are no notes yet." }'
    ;;
add)
    shift
    [ -n "$*" ] || usage
    printf '%s\n' "$(printf '%s' "$*" | tr '\r\n' '  ')" >>"$file"
    echo "Saved."
    ;;
remove)
    if ! notes | awk -v n="${2-}" 'NR == n { found = 1; next } 1; END { exit !found }' >"$file.new"; then
        rm "$file.new"
        echo "There is no note ${2-}." >&2
        exit 1
    fi
    mv "$file.new" "$file"
    echo "Removed. Later notes have moved up by one."
    ;;
*)
    usage
    ;;
esac
