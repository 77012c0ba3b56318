# What the stand-ins for compiled languages share. `critic/runners/recorded.py` reads what they leave.
scratch=${0%/*/*}
hooks=$scratch/hooks
newline='
'
# Lists are kept one item a line, so that an item may hold spaces.
IFS=$newline
set -f

without_hooks() {
    printf '%s\n' "$1" | tr : '\n' | grep -vF -- "$scratch/" | paste -sd: -
}

# A runner that the tests themselves start is none of our business.
leave_environment() {
    PATH=$(without_hooks "$PATH")
    case ${PYTHONPATH-} in *"$scratch"*) PYTHONPATH=$(without_hooks "$PYTHONPATH") ;; esac
    case ${NODE_OPTIONS-} in *"$scratch"*) NODE_OPTIONS=${CHECK_NODE_OPTIONS-} ;; esac
    case ${RUFF_OUTPUT_FILE-} in *"$scratch"*) unset RUFF_OUTPUT_FILE RUFF_OUTPUT_FORMAT ;; esac
}

# Makes the folder `$report` for one start of a runner. It fails if the reports cannot be written.
begin_report() {
    number=1000
    until report=$scratch/reports/$1.$number && mkdir "$report" 2>/dev/null; do
        [ -d "$report" ] || return 1
        number=$((number + 1))
    done
    pwd -P >"$report/folder"
}

# Runs a command, and keeps its exit code.
keep_exit() {
    "$@"
    echo $? >"$report/exit"
}

exit_as_kept() {
    exit "$(cat "$report/exit" 2>/dev/null || echo 1)"
}

# Runs a command, and copies all that it prints to `out`. A child that it leaves behind may hold the pipe open,
# so a last line marks the end.
record() {
    { keep_exit "$@" 2>&1; printf '%s\n' "$report/end"; } | while IFS= read -r line; do
        text=${line%"$report/end"}
        [ "$line" = "$report/end" ] || { printf '%s\n' "$text" >&3; printf '%s\n' "$text"; }
        [ "$text" = "$line" ] || break
    done 3>"$report/out"
}

# Turns a runner's JSON into text, with the awk program of that name. Unless told, mawk waits for a full buffer.
readable() {
    set -- -f "$hooks/sh/json.awk" -f "$hooks/sh/$1.awk"
    if command -v mawk >/dev/null; then set -- mawk -W interactive "$@"; else set -- awk "$@"; fi
    LC_ALL=C PROGRESS=$scratch/reports/progress.jsonl "$@"
}
