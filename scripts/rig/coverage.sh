#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# In the sandbox: print the line coverage of drivers/, over the runs named on standard input.
set -eu -o pipefail
shopt -s nullglob globstar
out=/src/.build/coverage
mapfile -t runs
cd "$out"

# A file with no counts, from a module that was never loaded, comes out with every line missed.
annotate() {
	local notes run

	for notes in drivers/**/*.gcno; do
		[[ $notes != *.mod.gcno ]] || continue
		for run in "${runs[@]}"; do
			ln -sf "$run/gcov/${notes%no}da" "${notes%no}da"
			gcov --stdout "$notes" 2> /dev/null
		done
	done
}

annotate | awk -F: -v prefix="$out/" '
	$3 == "Source" { file = $4; sub(prefix, "", file) }
	file ~ /^drivers\// && $1 ~ /[0-9#]/ && $2 > 0 {
		line = file ":" $2 + 0
		ran[line] += $1 !~ /#/
		of[line] = file
	}
	END {
		missed = "sort -V > missed.txt"
		printf "" | missed
		for (line in ran) {
			lines[of[line]]++
			lines["total"]++
			if (ran[line]) {
				hits[of[line]]++
				hits["total"]++
			} else {
				print line | missed
			}
		}
		close(missed)
		for (file in lines)
			printf "%-36s %5.1f%% of %d lines\n", file, 100 * hits[file] / lines[file], lines[file]
	}' | sort
