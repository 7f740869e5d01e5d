## tool massif needs valgrind: what holds the heap

add_tool massif 'what holds the heap, over time'

massif_help() {
	valgrind_help '--stacks=yes     count the stacks too' '--duration 600 --service planner -o heap.tar.gz'
}

massif_plan() {
	valgrind_plan massif
	add_to_call --time-unit=ms --detailed-freq=1 --threshold=0.1 "--log-file=$valgrind_folder/valgrind.%p.log"
	add_to_call "--massif-out-file=$valgrind_folder/massif.%p.out"
	call=$call$passed
}
