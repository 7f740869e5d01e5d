# Joins the collector's parts into one script. Comments are left out, except for each part's heading, which
# `fieldprof collector --only` reads. So are indentation and the blanks around operators, to keep within the budget.
# Here-documents are copied as they are. test_collector_script checks that Bash reads both forms alike.

function squeeze_unquoted(text) {
	if (text ~ /\$\(\(/)
		return text
	gsub(/ && ?/, "\\&\\&", text)
	gsub(/ \|\| ?/, "||", text)
	gsub(/ \| ?/, "|", text)
	gsub(/ ;;/, ";;", text)
	gsub(/; /, ";", text)
	sub(/^ >/, ">", text)
	sub(/^ </, "<", text)
	sub(/\(\) [{]/, "(){", text)
	return text
}

# Quoted text is kept, and so is the rest of a line whose quotes nest or stay open.
function squeeze(rest,    done) {
	while (match(rest, /^[^"'\\]*/)) {
		done = done squeeze_unquoted(substr(rest, 1, RLENGTH))
		rest = substr(rest, RLENGTH + 1)
		if (!match(rest, /^('[^']*'|"([^"$\\]|\$[^("{]|\$[{][^"}]*[}])*")/))
			break
		done = done substr(rest, 1, RLENGTH)
		rest = substr(rest, RLENGTH + 1)
	}
	in_quotes = rest ~ /^'/
	return done rest
}

BEGIN {
	print "#!/bin/sh"
	print "# fieldprof's collector. Its commented source is in core/board/collect."
	print "# shellcheck shell=dash disable=SC2016,SC2046,SC2086,SC2254"
}
in_document {
	print
	in_document = $0 != "END"
	next
}
/^## / {
	sub(/:.*/, "")
	print "\n" $0
	next
}
{ sub(/^\t+/, "") }
/^(#|$)/ { next }
in_quotes {
	print
	in_quotes = !/'/
	next
}
{
	print squeeze($0)
	in_document = /<<'?END'?$/
}
