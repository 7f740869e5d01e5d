## tool dhat needs valgrind: how the heap's blocks are used

add_tool dhat 'where the heap is allocated, and how much it is used'

dhat_help() {
	valgrind_help '--mode=copy      count the bytes that are copied instead' '-o dhat.tar.gz -- /usr/bin/app'
}

dhat_plan() {
	valgrind_plan dhat
	add_to_call "--log-file=$valgrind_folder/valgrind.%p.log" "--dhat-out-file=$valgrind_folder/dhat.%p.json"
	call=$call$passed
}
