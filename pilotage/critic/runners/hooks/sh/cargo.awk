# Prints what cargo says with `--message-format=json` as it would without.
/^[{]"reason":"compiler-message"/ { show(field("rendered")); next }
/^[{]"reason":"(compiler-artifact|build-script-executed|build-finished)"/ { next }
/^test .* \.\.\. / { count_result() }
{ show($0 "\n") }
