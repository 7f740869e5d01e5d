## format valgrind_text: the binaries that Valgrind's logs and XML name, and those of sanitizers, and those of heap dumps and other text
#
# These files have no fixed start, so this format takes any plain file, and is tried after the others.

fallback_format=valgrind_text

valgrind_text_list() {
	must sed -nE '
		/valgrind.*-linux(<.*|\))?$/d
		s/&amp;/\&/g
		s#.*(syms from |<obj>)(/[^<]*).*#add_binary - - \2#p
		s#^[0-9a-f]+-[0-9a-f]+ r.x. [^/]* (/.*)#add_binary - - \1#p
		s#^c?ob=(\([0-9]+\) )?(/.*)#add_binary - - \2#p
		s#.*\((/[^(]*)\+0x.*#add_binary - - \1#p
		s#.*\(in (/.*)\)$#add_binary - - \1#p' <"$1"
}
