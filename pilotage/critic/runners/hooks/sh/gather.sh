# Copies the files that a command writes to `$report/files`, while it runs: if it is killed, nothing of ours is left
# to do it. The caller defines `$base`, and `find_reports`, which is run there and given more conditions for `find`.

# Makes a file that is older than all that is written from now on, however coarse the clock.
mark_time() {
    touch "$report/$1" "$report/now"
    while [ -z "$(find "$report/now" -newer "$report/$1")" ]; do touch "$report/now" || return; done
}

# Copies what has changed since the last call. A file that is dated in the future is not from this run.
gather() (
    mark_time next
    CDPATH='' cd -- "$base" && for file in $(find_reports -newer "$report/gathered"); do
        touch "$report/now"
        [ -z "$(find "$file" -newer "$report/now")" ] || continue
        mkdir -p "$report/files/${file%/*}" && cp "$file" "$report/files/$file"
    done
    mv "$report/next" "$report/gathered"
)

# Runs in the background until the command's exit code is kept.
begin_gathering() {
    mark_time gathered
    until [ -e "$report/exit" ] || [ ! -d "$report" ]; do
        ticks=$(((${ticks:-0} + 1) % 10))
        if [ $ticks = 0 ]; then gather; else sleep 0.1; fi
    done >/dev/null 2>&1 &
}

end_gathering() {
    wait
    gather 2>/dev/null
}
