# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Every query of the dashboard, on a real Prometheus that holds a simulated fabric's metrics.

timeout=600

case_every_panel_shows_something() {
	local here=/src${PWD#"$SRC"}

	CLOCK=icount KERNEL=6.12 "$SRC/scripts/rig.sh" run "$SRC/tests/packaging/record-metrics.sh" \
		> guest.log || fail "$(< guest.log)"
	sed -n 's/\r//; s/^sample //p' guest.log > samples
	assert_ge "$(wc -l < samples)" 1000 samples
	"$SRC/scripts/rig.sh" exec bash tests/packaging/query-panels.sh "$here"
}
