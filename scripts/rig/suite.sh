# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # rig.sh's other parts read its variables
#
# "make test": choosing cases, sharing them among guests, and the final count.

declare -A MATCHED

# chosen NAME: is it among the words of T, each a scenario or a scenario/case, maybe with wildcards?
chosen() {
	local word status=1

	((${#WORDS[@]})) || return 0
	for word in "${WORDS[@]}"; do
		# shellcheck disable=SC2053 # a pattern
		if [[ $1 == $word || $1 == $word/* ]]; then
			MATCHED[$word]=1 status=0
		fi
	done
	return $status
}

# KUnit's cases are known only once they run, so it is handed the pattern.
plan_kunit() {
	local word

	compgen -G "$SRC/tests/kunit/*.c" > /dev/null || return 0
	for word in "${WORDS[@]:-kunit}"; do
		[[ $word == kunit || $word == kunit/* ]] || continue
		MATCHED[$word]=1
		echo "$word 900" >> "$PLAN/debug threads 1024"
	done
}

# Writes KERNEL's cases into $PLAN, in one file for each guest that they need.
plan_kernel() {
	local files=() dir=tests/scenarios file cases name seconds clock memory borrowed

	[[ $KERNEL != debug ]] || plan_kunit
	[[ $KERNEL != host ]] || dir=tests/host
	dir=${SCENARIOS:-$dir}
	for file in "$SRC/$dir"/*.sh; do
		files+=("$dir/${file##*/}")
	done
	borrowed=$(borrowed_cases "$KERNEL")
	cases=$(sandbox scripts/rig/list-cases.sh "${borrowed:-$KERNEL}" "${files[@]}")
	while read -r name seconds clock memory; do
		if [[ $name ]] && chosen "$name"; then
			echo "$name $seconds" >> "$PLAN/$KERNEL $clock $memory"
		fi
	done <<< "$cases"
}

# Host cases run as the user, outside the sandbox, so that they can call make and boot guests.
run_host_cases() {
	local name seconds output problem

	trap 'kill $! 2> /dev/null; exit' TERM
	while read -r name seconds; do
		output=$RUN/${name//\//.}.log problem='' LOG=''
		mkdir "$RUN/tmp"
		# shellcheck disable=SC2016 # the case's shell expands them
		env -C "$RUN/tmp" -u T -u V -u JOBS -u MAKEFLAGS -u MAKELEVEL SRC="$SRC" \
			timeout -k 10 "$seconds" bash -c \
			'KERNEL=host; export -n KERNEL; . "$SRC/tests/lib/case.sh"; run_case "$@"' - \
			"${SCENARIOS:-tests/host}" "$name" < /dev/null &> "$output" &
		wait $! || problem="exit status $?"
		# timeout leads a process group, which holds the case's leftovers.
		kill -KILL -- -$! 2> /dev/null || :
		[[ -z ${V-} ]] || cat "$output"
		conclude "$name" "${problem/exit status 124/timed out after ${seconds}s}"
		rm -rf "$RUN/tmp"
	done < "$RUN/cases"
}

# run_plan FILE
run_plan() {
	local clock memory

	read -r KERNEL clock memory <<< "${1##*/}"
	new_run
	cp "$1" "$RUN/cases"
	if [[ $KERNEL == host ]]; then
		run_host_cases
	else
		[[ $KERNEL != debug || ${LEAKS-} == 0 ]] || echo 'kmemleak 600' >> "$RUN/cases"
		[[ -z ${COVERAGE-} ]] || echo 'coverage 600' >> "$RUN/cases"
		build_for_tests "$KERNEL"
		run_guest "$clock" "$memory"
		echo "/src/${RUN#"$SRC"/}" >> "$SCRATCH/runs"
	fi
	rm "$1"
}

# run_suite KERNEL..
run_suite() {
	local plans=() own plan word passed failed left running=0

	read -ra WORDS <<< "${T-}"
	PLAN=$SCRATCH/plan
	mkdir "$PLAN"
	for KERNEL; do
		[[ $KERNEL == host ]] || kernel_id "$KERNEL" > /dev/null
		plan_kernel
	done
	for word in "${WORDS[@]}"; do
		[[ ${MATCHED[$word]-} ]] || die "no case matches \"$word\" on: $*"
	done

	for KERNEL; do
		own=("$PLAN/$KERNEL "*)
		plans+=("${own[@]}")
		if [[ $KERNEL != host ]] && ((${#own[@]})); then
			build_for_tests "$KERNEL"
		elif [[ $KERNEL != host && -z ${T-} ]]; then
			RUN=$BUILD STARTED=$SECONDS report boot 'there is no case to run' ''
		fi
	done
	build_programs test

	for plan in "${plans[@]}"; do
		((running++ < ${JOBS:-($# > 1 ? ($(nproc) + 3) / 2 : 1)})) || wait -n || :
		run_plan "$plan" &
	done
	wait
	for plan in "$PLAN"/*; do
		KERNEL=${plan##*/} RUN=$BUILD STARTED=$SECONDS report rig 'the rig itself failed' ''
	done

	[[ -z ${COVERAGE-} ]] || sandbox scripts/rig/coverage.sh < "$SCRATCH/runs"
	passed=$(grep -c pass "$RESULTS") || :
	failed=$(grep -c fail "$RESULTS") || :
	left=$(grep -c left "$RESULTS") && left=", $left left out" || left=
	echo "$passed passed, $failed failed$left"
	((passed > 0 && failed == 0))
}
