# The text of the first string of this name in the line, which is compact JSON.
function field(name,    start, text) {
    if (!(start = index($0, "\"" name "\":\""))) return ""
    text = substr($0, start + length(name) + 4)
    gsub(/\\\\/, "\001", text)
    gsub(/\\"/, "\002", text)
    sub(/".*/, "", text)
    gsub(/\\n/, "\n", text)
    gsub(/\\t/, "\t", text)
    gsub(/\\r/, "", text)
    gsub(/\\u001b/, "\033", text)
    gsub(/\\u003c/, "<", text)
    gsub(/\\u003e/, ">", text)
    gsub(/\\u0026/, "\\&", text)
    gsub(/\002/, "\"", text)
    gsub(/\001/, "\\", text)
    return text
}

function show(text) {
    printf "%s", text
    fflush()
}

# One more test has a result.
function count_result() {
    print "{\"outcome\": null}" >>ENVIRON["PROGRESS"]
    fflush(ENVIRON["PROGRESS"])
}
