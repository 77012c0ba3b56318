# What the stand-ins for Maven and Gradle share. `jvm.py` writes the files `hooks/jvm-*`.
base=$(cat "$hooks/jvm-root")
# It is set where the command calls the project's own wrapper, such as ./mvnw.
program=${CHECK_WRAPPER:-${0##*/}}
unset CHECK_WRAPPER

find_in_project() {
    find . \( -name '.?*' -o -name node_modules \) -prune -o -type f "$@" -print
}

# A report names only a test's class, so its file has to be found by that.
list_sources() (
    cd "$base" && find_in_project \( -name '*.java' -o -name '*.kt' -o -name '*.groovy' -o -name '*.scala' \)
) >"$report/sources" 2>/dev/null
