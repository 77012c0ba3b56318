# Prints the events of `go test -json` as `go test` would: without VERBOSE, only what failing tests said.
!/^[{]"/ { show($0 "\n"); next }
{ action = field("Action"); package = field("Package"); test = field("Test"); text = field("Output") }
test != "" && action ~ /^(pass|fail|skip)$/ { count_result() }
ENVIRON["VERBOSE"] != "" || test ~ /^Benchmark/ { show(text); next }
test == "" {
    # What is still held at a package's end is from tests that never finished.
    if (text ~ /^FAIL/) for (key in held) if (index(key, package SUBSEP) == 1) { show(held[key]); delete held[key] }
    if (text != "PASS\n") show(text)
    next
}
text ~ /^ *--- FAIL/ { held[package, test] = text held[package, test]; next }
text != "" && text !~ /^=== / { held[package, test] = held[package, test] text }
action == "fail" { show(held[package, test]) }
action ~ /^(pass|fail|skip)$/ { delete held[package, test] }
