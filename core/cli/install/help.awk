# Lays out the text of --help, already escaped for roff, as the sections of a manual page.
function section(title) {
	print ".SH " toupper(title)
	current = title
	starts_paragraph = 0
}

sub(/^[Uu]sage: /, "") { section("Synopsis"); print "\\&" $0; next }
current == "Synopsis" && sub(/^ +/, "") { print ".br\n\\&" $0; next }
current == "Synopsis" { section("Description") }
/^$/ { starts_paragraph = current == "Examples"; next }
/^[A-Z][a-z]*:$/ { section(substr($0, 1, length($0) - 1)); next }
sub(/^Exit status: /, "") { section("Exit status") }

current == "Examples" && sub(/^  /, "") { print ".PP\n\\&" $0; next }

# An option, command or format, and after two spaces what it does.
current != "Description" && sub(/^ +/, "") {
	if (!match($0, /  +/))
		match($0, / /)
	print ".TP\n\\fB" substr($0, 1, RSTART - 1) "\\fR\n\\&" substr($0, RSTART + RLENGTH)
	next
}

sub(/^ +/, "") { print ".IP\n\\&" $0; starts_paragraph = 1; next }

{
	print (starts_paragraph ? ".PP\n" : "") "\\&" $0
	starts_paragraph = /[.]$/
}
