# Joins the collector's parts into one script. Comments are left out, except for each part's heading, which
# `fieldprof collector --only` reads, and directives for ShellCheck. Here-documents are copied as they are.
BEGIN {
	print "#!/bin/sh"
	print "# fieldprof's collector. Its commented source is in core/board/collect."
	print "# shellcheck shell=dash"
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
/^\t*# shellcheck / { print; next }
/^\t*(#|$)/ { next }
{
	print
	in_document = /<<'?END'?$/
}
